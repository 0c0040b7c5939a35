"""A member's running system, with its early userspace: its iSCSI root, its IMA list, and what root may ask of it."""

import struct
from functools import partial
from hashlib import sha1

from support.node import sha256

from . import filesystem
from .agent import TRANSPORT_PCR, answer_quote, serve
from .filesystem import JOURNAL, PLACE, Record

MEMBER_PORT, WATCH_PORT = 9003, 9004
IMA_PCR = 10
ROOT = 1  # the logical unit
RELEASE = "6.12.0"
FILES = {
    f"/boot/vmlinuz-{RELEASE}": b"a kernel",
    "/sbin/init": b"an init",
    f"/usr/lib/modules/{RELEASE}/a.ko": b"a module",
}


class System:
    def __init__(self, server, member):
        self.server, self.member = server, member
        self.name, self.address = member["name"], member["address"].partition("/")[0]
        self.state = "booting"  # then running and stopping, or failed
        self.error = None
        self.hung = self.frozen = False
        self.shutdown_seconds = 0
        self.record = self.image = None  # what it last wrote, and where
        self.authorized_keys = member["authorized_keys"]
        self._session, self._unwritten = None, []
        self._ima, self._intrusion, self._intruder_at = [], 0, None
        self._routes = {
            MEMBER_PORT: {
                "GET /bolted/v1/status": lambda *_: {"error": self.error},
                "POST /bolted/v1/bulletin": lambda *_: {},
            }
        }
        if member["watch"]:
            server.tpm.measured[TRANSPORT_PCR] = [sha256(self.name.encode())]
            self._measure("boot_aggregate", b"")
            self._routes[WATCH_PORT] = {
                "GET /v2.1/quotes/integrity": self._quote,
                "GET /bolted/v1/measurements": lambda *_: {"list": "".join(self._ima)},
            }

    def listener(self, port):
        return partial(serve, self._routes[port]) if port in self._routes and not self.hung else None

    @property
    def serves_ssh(self):
        return self.state == "running" and not self.hung

    @property
    def is_intruded(self):
        return bool(self._intrusion)

    def can_reach_disk(self):
        """Whether it has a session with its disk, or could log in again."""
        return self._try(self._connected)

    def boot(self):
        while not self._try(self._mount):
            self.server.scheduler.sleep(0)

    def _mount(self):
        found = filesystem.contents(partial(self._connected().read, ROOT))
        self.image, stack = self._session.image(ROOT), self.member["disk"]["stack"]
        key = sha256(stack["key"].encode()).hex()[:16] if stack else ""
        if stack and stack["first_boot"] and found == Record():
            found = Record(key=key)
            for offset in (JOURNAL, PLACE):
                self._session.write(ROOT, offset, found.encode())
        self.server.witness.disk_is_mounted(self, found)
        if found is None or found.key != key:
            self.state, self.error = "failed", "mounting its root: the disk is damaged, or has another key"
        else:
            self.state, self.record = "running", found
            self._measure("/sbin/init", FILES["/sbin/init"])

    def _way_to_disk(self):
        port = self.server.wire.gateway_of(self.server)
        return port if port and port.lets_iscsi_through(self.address) else None

    def _connected(self):
        if not (port := self._way_to_disk()):
            raise TimeoutError
        if not (self._session and self._session.alive):
            disk = self.member["disk"]
            self._session = port.tgt.login(disk["target"], self.address, disk["user"], disk["secret"])
        return self._session

    def _try(self, job):
        """An initiator waits through whatever goes wrong, and then sends the same commands again."""
        try:
            job()
        except (ConnectionError, TimeoutError):
            return False
        return True

    def write(self):
        """Write the next record and sync it. Return whether the disk acknowledged it."""
        if self.hung or self.frozen:
            return False
        if not self._unwritten:
            intrusion = self._intrusion or self.record.intrusion
            self.record = Record(self.record.number + 1, self.record.key, intrusion)
            self._unwritten = [JOURNAL, PLACE]
        return self._try(self._flush)

    def _flush(self):
        while self._unwritten:
            self._connected().write(ROOT, self._unwritten[0], self.record.encode())
            del self._unwritten[0]
        self.server.witness.write_is_acknowledged(self)

    def shut_down(self):
        def stop():
            if self.shutdown_seconds:
                self.server.scheduler.sleep(self.shutdown_seconds)
            while not self.write():
                self.server.scheduler.sleep(0)
            self.server.lose_power()

        self.state = "stopping"
        self.server.witness.shutdown_is_ordered(self)
        self.server.scheduler.spawn(self.server.process, stop)

    def vanish(self):
        if self._session:
            self._session.logout()

    def run_intruder(self, number):
        """Run a program that no allowlist has, which also marks the disk."""
        self._intrusion, self._intruder_at = number, self._intruder_at or len(self._ima)
        self._measure("/tmp/intruder", b"an intruder")
        self.write()

    def _measure(self, path, content):
        """Add an entry of the template ima-ng, as the kernel does."""
        fields = (b"sha256:\0" + sha256(content), path.encode() + b"\0")
        data = b"".join(struct.pack("<I", len(field)) + field for field in fields)
        self._ima.append(f"{IMA_PCR} {sha1(data).hexdigest()} ima-ng sha256:{sha256(content).hex()} {path}\n")
        self.server.tpm.extend(IMA_PCR, sha256(data))

    def _quote(self, query, _):
        first = int(query.get("ima_ml_entry", 0))
        first = first if 0 <= first <= len(self._ima) else 0
        if self._intrusion and first <= self._intruder_at:
            self.server.witness.intrusion_is_shown(self, self._intrusion)
        listed = {"ima_measurement_list": "".join(self._ima[first:]), "ima_measurement_list_entry": first}
        return answer_quote(self.server.tpm, self.name, query) | listed
