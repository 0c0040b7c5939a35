"""A member that writes numbered records, each of which is on its storage before it is acknowledged."""

from .files import detach
from .observe import eventually

WRITER = """import itertools, os, sys, time
with open(sys.argv[1], "w") as ledger:
    for number in itertools.count(1):
        print(number, file=ledger, flush=True); os.fsync(ledger.fileno())
        os.symlink(str(number), sys.argv[2] + ".new"); os.replace(sys.argv[2] + ".new", sys.argv[2])
        time.sleep(1)
"""


class Ledger:
    """The writer ends at its first error, so a ledger that grows has met none."""

    def __init__(self, enclave, path="/root/ledger"):
        self.enclave, self.path, self._count = enclave, path, f"/run/acknowledged{path.replace('/', '-')}"

    def start(self):
        detach(self.enclave.member(), "python3 -c %s %s %s", WRITER, self.path, self._count)
        eventually(self.acknowledged, 120)
        return self

    def acknowledged(self):
        return int(self.enclave.member().check_output("readlink %s", self._count))

    def assert_holds(self, count):
        """Read it from the storage, and not from the member's cache."""
        records = self.enclave.member().check_output("dd status=none iflag=direct bs=1M if=%s", self.path).split()
        assert records[:count] == [str(number + 1) for number in range(count)]

    def assert_goes_on(self, seconds=120):
        count = eventually(self.acknowledged, seconds)
        eventually(lambda: self.acknowledged() > count + 1, seconds)
        self.assert_holds(count + 2)
        assert self.enclave.member().run("dmesg | grep -E 'I/O error|EXT4-fs error'").stdout == ""
