"""A member's running system, with its early userspace: its iSCSI root, its IMA list, and what root may ask of it."""

import base64
import json
import struct
from functools import partial
from hashlib import sha1

from support.node import sha256

from . import filesystem, volume
from .agent import TRANSPORT_PCR, answer_quote, serve
from .filesystem import JOURNAL, PLACE, SECTOR, STAMP, Record

MEMBER_PORT, WATCH_PORT = 9003, 9004
IMA_PCR = 10
PAGE = 1000  # entries of the IMA list in one answer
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
        self.shutdown_seconds = 0  # all through which it writes
        self.bulletin, self.refuses_news = 0, False  # the version that it has, and whether it refused the last
        self.certificate = None
        self.record = self.image = None  # what it last wrote, and where
        self.authorized_keys = member["authorized_keys"]
        self._session, self._unwritten = None, []
        self._written, self._closed = set(), False  # local disks
        self._ima, self._intrusion, self._intruder_at = [], 0, None
        self._routes = {
            MEMBER_PORT: {
                "GET /bolted/v1/status": lambda *_: {
                    "error": self.error,
                    "progress": self.record and self.record.number,
                },
                "POST /bolted/v1/bulletin": self._take_news,
                "POST /bolted/v1/stamp": self._advance_stamp,
                "POST /bolted/v1/local-disks": self._close_local_disks,
            }
        }
        if member["watch"]:
            server.tpm.measured[TRANSPORT_PCR] = [sha256(self.name.encode())]
            self.measure("boot_aggregate", b"")
            self._routes[WATCH_PORT] = {
                "GET /v2.1/quotes/integrity": self._quote,
                "GET /bolted/v1/measurements": lambda query, _: dict(
                    zip(("list", "more"), self._page(int(query.get("first", 0))), strict=True)
                ),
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
        key = volume.name_of(bytes.fromhex(stack["key"])) if stack else ""
        if stack and stack["first_boot"] and found == Record():
            found = Record(key=key)
            for offset in (JOURNAL, PLACE):
                self._session.write(ROOT, offset, found.encode())
        if found and found.key == key and stack and "stamps" in stack:
            stamp = self._stamp()
            if not any(least <= stamp <= most for least, most in stack["stamps"]["accept"]):
                self.state, self.error = "failed", "mounting its root: the disk has been rolled back in Ceph"
                return
            self.server.witness.disks.is_stamped(self)
            self._stamp(max(stamp + 1, stack["stamps"]["next"]))
        self.server.witness.disk_is_mounted(self, found)
        if found is None or found.key != key:
            self.state, self.error = "failed", "mounting its root: the disk is damaged, or has another key"
        else:
            self.state, self.record = "running", found
            source = self._session.image(ROOT + 1) if stack else self.image
            self.init = self.server.wire.inits[json.loads(source.metadata["bolted.boot"])["sha256"]]
            self.measure("/sbin/init", self.init)

    def _stamp(self, new=None):
        if new:
            self._connected().write(ROOT, STAMP, new.to_bytes(SECTOR, "little"))
        return int.from_bytes(self._connected().read(ROOT, STAMP, SECTOR), "little")

    def _advance_stamp(self, *_):
        stamps = []
        if not self._try(lambda: stamps.append(self._stamp(self._stamp() + 1))):
            raise ValueError("the disk has yet to take its last stamp")
        return {"stamp": stamps[0]}

    def use_local_disks(self):
        for disk in self.server.disks:
            if disk.name in self._written or not self._closed:
                disk.data.add(self.server.project)
                self._written.add(disk.name)

    def _close_local_disks(self, *_):
        self._closed = True
        return {"disks": [disk.survey() | {"written": disk.name in self._written} for disk in self.server.disks]}

    def _take_news(self, _, body):
        news = json.loads(body)
        version = json.loads(base64.b64decode(news["bulletin"]["body"]))["version"]
        self.refuses_news = version < self.bulletin
        if self.refuses_news:
            raise ValueError("this member has had later news")
        self.bulletin, self.certificate = version, news["certificate"]
        return {}

    def _connected(self):
        port = self.server.wire.gateway_of(self.server)
        if not (tgt := port and port.tgt_for(self.address)):
            raise TimeoutError
        if not (self._session and self._session.alive):
            disk = self.member["disk"]
            self._session = tgt.login(disk["target"], self.address, disk["user"], disk["secret"])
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
            for _ in range(self.shutdown_seconds // 60):
                self.server.scheduler.sleep(60)
                self.write()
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
        self.measure("/tmp/intruder", b"an intruder")
        self.write()

    def measure(self, path, content):
        """Add an entry of the template ima-ng, as the kernel does, and list it as the agent does."""
        name = path.encode(errors="surrogateescape")
        fields = (b"sha256:\0" + sha256(content), name + b"\0")
        data = b"".join(struct.pack("<I", len(field)) + field for field in fields)
        template, shown = ("ima-ng", path) if path.isascii() and path.isprintable() else ("ima-ng-hex", name.hex())
        self._ima.append(f"{IMA_PCR} {sha1(data).hexdigest()} {template} sha256:{sha256(content).hex()} {shown}\n")
        self.server.tpm.extend(IMA_PCR, sha256(data))

    def _page(self, first):
        return "".join(self._ima[first : first + PAGE]), first + PAGE < len(self._ima)

    def _quote(self, query, _):
        first = int(query.get("ima_ml_entry", 0))
        first = first if 0 <= first <= len(self._ima) else 0
        if self._intrusion and first <= self._intruder_at < first + PAGE:
            self.server.witness.intrusion_is_shown(self, self._intrusion)
        text, more = self._page(first)
        listed = {"ima_measurement_list": text, "ima_measurement_list_entry": first, "more": more}
        return answer_quote(self.server.tpm, self.name, query) | listed
