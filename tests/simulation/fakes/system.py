"""A member's running system, with its early userspace: its iSCSI root, its IMA list, and what root may ask of it."""

import base64
import json
import struct
from functools import partial
from hashlib import sha1
from itertools import count, takewhile

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from support.node import sha256

from .agent import TRANSPORT_PCR, answer_quote, serve
from .containers import Containers
from .guests import QEMU, QEMU_PATH, UEFI, UEFI_PATH, Guests
from .member_disk import MemberDisk

MEMBER_PORT, WATCH_PORT = 9003, 9004
IMA_PCR, HANDOFF_PCR = 10, 15
PAGE = 1000  # entries of the IMA list in one answer
ROOT, RESCUED = 1, 4  # logical units
RELEASE = "6.12.0"
FILES = {
    f"/boot/vmlinuz-{RELEASE}": b"a kernel",
    "/sbin/init": b"an init",
    f"/usr/lib/modules/{RELEASE}/a.ko": b"a module",
    QEMU_PATH: QEMU,
    UEFI_PATH: UEFI,
}


class System:
    def __init__(self, server, member):
        self.server, self.member = server, member
        self.name, self.address = member["name"], member["address"].partition("/")[0]
        self.state = "booting"  # then running, rebooting or starting, and stopping; or failed
        self.error = None
        self.hung = self.frozen = False
        self.shutdown_seconds = 0  # all through which it writes
        self.bulletin, self.refuses_news = 0, False  # the version that it has, and whether it refused the last
        self.certificate = None
        self.has_broken_ssh, self.containers, self.guests = False, Containers(self), Guests(self)
        self.held = {key: member[key] for key in ("authorized_keys", "users", "known_hosts", "secrets")}
        self.rescue = rescue = member["rescue"]
        self.is_quarantined = bool(rescue and rescue["quarantined"])
        self.disk = MemberDisk(
            self, member["disk"]["target"], (rescue or member["disk"])["stack"], RESCUED if rescue else ROOT
        )
        self.volumes, self.wanted_volumes = {}, member["volumes"]
        self.units, self.busy = dict(member["units"]), set()  # systemd's, and the paths that programs have open
        self.reboots, self._is_rebooting, self._is_leaving = [], False, False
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
                "POST /bolted/v1/volumes": self._arrange_volumes,
                "POST /bolted/v1/shutdown": self._take_order,
                "POST /bolted/v1/stop-guest": self.guests.take_order,
            }
        }
        if member["watch"]:
            server.tpm.measured[TRANSPORT_PCR] = [sha256(self.name.encode())]
            self._begin_list()
            self._routes[WATCH_PORT] = {
                "GET /v2.1/quotes/integrity": self._quote,
                "POST /bolted/v1/bind": self.guests.bind,
                "GET /bolted/v1/measurements": lambda query, _: dict(
                    zip(("list", "more"), self._page(int(query.get("first", 0))), strict=True)
                ),
            }

    def listener(self, port):
        return (
            partial(serve, self._routes[port])
            if port in self._routes and not (self.hung or self.state == "starting")
            else None
        )

    @property
    def serves_ssh(self):
        return self.state == "running" and not (self.hung or self.has_broken_ssh)

    @property
    def record(self):
        return self.disk.record

    @property
    def image(self):
        return self.disk.image

    @property
    def is_intruded(self):
        return bool(self._intrusion)

    def can_reach_disk(self, disk=None):
        """Whether it has a session with its disk, or could log in again."""
        return self._try((disk or self.disk).connected)

    def _begin_list(self):
        self.measure("boot_aggregate", b"".join(self.server.tpm.read(pcr) for pcr in range(10)))

    def _insist(self, job):
        while not self._try(job):
            self.server.scheduler.sleep(0)

    def boot(self):
        self._insist(self._mount)
        if not self.error:
            self._insist(self._converge)
            self.state = "running"
            self.measure("/sbin/init", self.init)
        if self._is_leaving:
            self.shut_down()

    def _mount(self):
        if why := self.disk.open(self.server.witness.disk_is_mounted):
            self.state, self.error = "failed", f"mounting its root: {why}"
        else:
            source = self.disk.session.image(ROOT + bool(self.member["disk"]["stack"]))
            self.init = self.server.wire.inits[json.loads(source.metadata["bolted.boot"])["sha256"]]

    def _converge(self):
        """Return why each volume is not as the controller has written."""
        problems, wanted = {}, {one["name"]: one for one in self.wanted_volumes}
        for name in self.volumes.keys() - wanted.keys():
            if any(f"/run/bolted/volumes/{name}\n" in text for text in self.units.values()):
                problems[name] = "it is still in use"
            else:
                self.volumes.pop(name).close()
        for name, one in wanted.items():
            disk = self.volumes.get(name) or MemberDisk(self, one["target"], one["stack"], port=one["port"])
            if why := name not in self.volumes and disk.open(self.server.witness.disks.mounted):
                problems[name] = why
                disk.close()
            else:
                disk.connected().read(1, one["size"] * 512 - 512, 512)  # which fails if it has not grown
                self.volumes[name] = disk
        return problems

    def _arrange_volumes(self, *_):
        answers = []
        if not self._try(lambda: answers.append(self._converge())):
            raise ValueError("it is still waiting for storage")
        return {"problems": answers[0]}

    def _advance_stamp(self, *_):
        answer = {}

        def advance():
            answer["stamp"] = self.disk.advance_stamp()
            answer["volumes"] = {name: one.advance_stamp() for name, one in self.volumes.items()}

        if not self._try(advance):
            raise ValueError("the disk has yet to take its last stamp")
        return answer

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
        self.containers.certificates = news["containers"]
        return {}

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
        disks = [] if self.is_quarantined else [self.disk, *self.volumes.values()]
        return not [disk for disk in disks if not self._try(partial(disk.write, self._intrusion))]

    def _stop(self):
        for _ in takewhile(lambda minute: minute <= self.shutdown_seconds // 60, count(1)):
            self.server.scheduler.sleep(60)
            self.write()
        while not self.write():
            self.server.scheduler.sleep(0)

    def signed(self, kind, body):
        message = {key: base64.b64decode(text) for key, text in json.loads(body).items()}
        key = x509.load_pem_x509_certificate(self.member["identity"]["authority"].encode()).public_key()
        try:
            key.verify(message["signature"], f"bolted {kind}\0".encode() + message["body"], ec.ECDSA(hashes.SHA256()))
        except InvalidSignature:
            raise ValueError(f"the {kind} is not signed by the enclave's CA") from None
        return json.loads(message["body"])

    def _take_order(self, _, body):
        if self.signed("shutdown", body)["admission"] != self.member["disk"]["user"]:
            raise ValueError("the order is not for this admission")
        self._is_leaving = True
        if self.state in ("running", "failed"):
            self.shut_down()
        return {}

    def shut_down(self):
        def stop():
            if not self.error:
                self._stop()
            self.server.lose_power()

        self.state = "stopping"
        self.server.witness.shutdown_is_ordered(self)
        self.server.scheduler.spawn(self.server.process, stop)

    def reboot(self, seconds):
        """Root's own `reboot`. For `seconds`, between two kernels, nothing answers."""

        def come_back():
            self._stop()
            self._is_rebooting = True
            self.server.scheduler.sleep(12)  # for the verifier to ask twice
            if self._is_leaving:
                return self.shut_down()
            self.reboots.append(sha256(b"%d" % len(self.reboots)).hex())
            self.server.tpm.extend(HANDOFF_PCR, sha256(f"bolted reboot {self.reboots[-1]}".encode()))
            self.state = "starting"
            self.vanish()
            self.server.scheduler.sleep(seconds)
            self.state, self._is_rebooting = "booting", False
            self._begin_list()
            self._insist(lambda: [disk.advance_stamp() for disk in (self.disk, *self.volumes.values())])
            self.state = "running"
            self.measure("/sbin/init", self.init)
            return self._is_leaving and self.shut_down()

        self.state = "rebooting"
        self.server.scheduler.spawn(self.server.process, come_back)

    def vanish(self):
        self.guests.vanish()
        for disk in (self.disk, *self.volumes.values()):
            disk.close()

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
        listed |= {"reboots": self.reboots, "rebooting": self._is_rebooting}
        return answer_quote(self.server.tpm, self.name, query) | listed
