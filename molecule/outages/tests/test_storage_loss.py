"""Ceph loses a part of an encrypted share."""

from harness import files, provider
from harness.observe import eventually, gateway

# A read may stop short of an error, so the next one starts where it stopped.
READER = """import errno, os
file, found, at = os.open("/data/large", os.O_RDONLY | os.O_DIRECT), set(), 0
while at < 24 << 20:
    wanted = (1 << 20) - at % (1 << 20)
    try:
        data = os.pread(file, wanted, at)
        found.add("right" if data and data == b"x" * len(data) else "wrong")
        at += len(data) or wanted
    except OSError as error:
        found.add(errno.errorcode[error.errno])
        at += wanted
print(*sorted(found))"""


def test_a_lost_object_of_an_encrypted_share_is_an_error_and_never_zeros(safe):
    def in_files(code):
        opening = "pool = c.open_ioctx('bolted.files.physics'); pool.set_namespace('bolted-physics')"
        return provider.in_pool("physics", f"{opening}\n{code}")

    whole = "result = [one.key for one in pool.list_objects() if one.stat()[0] == 4 << 20]"
    before = in_files(whole)
    safe.member().check_output("head -c 24M /dev/zero | tr '\\0' x > /data/large; sync /data/large; sync")
    assert safe.member().check_output("python3 -c %s", READER) == "right"
    new = sorted({*in_files(whole)} - {*before})
    in_files(f"pool.remove_object({new[len(new) // 2]!r})")
    gateway("physics").check_output("systemctl restart bolted-filer-encrypted@safe")
    files.detach(safe.member(), "python3 -c %s", READER)
    assert eventually(lambda: safe.member().check_output("cat /tmp/detached.log"), 300) == "EIO right"
