"""One tgtd for each exported disk. systemd runs it, on an order that is written here.

tgtd opens and closes images in its one main loop, and will not drop a disk that has a command in flight. With a process
to itself, a disk that Ceph holds up delays no other, and can always be closed.
"""

import time
from collections.abc import Collection
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..host import run, write
from ..model import Export, Member, Settings, State, companions, rescue_disks

PREFIX = "iqn.2026-12.metal.bolted:"
UNIT = "bolted-disk@"
FIRST_PORT = 21000  # as the unit and the gateway's firewall have it
OPEN_SECONDS = 30  # with no disk opening, and one more for each that is waiting, since they share the CPU
LONGEST_WAIT = 240  # a controller gives a call 300 s
RESCUED_LUN = 4  # as the early userspace has it


class Target(NamedTuple):
    enclave: str
    disk: str
    units: dict[int, tuple[str, str]]  # each logical unit's image and traits
    member: Member
    export: Export
    size: int = 0  # of a volume. tgt reads it once, so another size needs another tgtd.


def _traits(encrypted: bool, read_only: bool = False) -> str:
    # Without lbppbe, tgt gives the size of a Ceph object as that of a physical block.
    return f"lbppbe=3,readonly={int(read_only)}" if encrypted else "thin_provisioning=1"


def _system(first: int, image: str, disk: str, encrypted: bool) -> dict[int, tuple[str, str]]:
    images = [image, *(companions(disk) if encrypted else ())]
    return {lun: (one, _traits(encrypted, lun > first)) for lun, one in enumerate(images, first)}


def targets(enclave: str, member: Member, export: Export) -> list[Target]:
    units = _system(1, export.disk, export.disk, export.encrypted)
    if export.rescue:
        root, copy = rescue_disks(export.disk)
        units = _system(1, root, root, export.encrypted)
        units |= _system(RESCUED_LUN, copy if member.quarantined else export.disk, export.disk, export.encrypted)
    return [
        Target(enclave, export.disk, units, member, export),
        *(
            Target(enclave, one.disk, {1: (one.disk, _traits(one.encrypted))}, member, export, one.size)
            for one in export.volumes
        ),
    ]


def order(settings: Settings, port: int, target: Target) -> bytes:
    """Return the script that sets up a new tgtd. The model's patterns keep each word plain."""
    member, export = target.member, target.export
    commands = [f"target --op new --tid 1 --targetname {PREFIX}{target.disk}"]
    for lun, (image, traits) in target.units.items():
        options = f"--bsopts 'conf={settings.ceph_conf};id={settings.ceph_user}'"
        commands += [
            f"logicalunit --op new --tid 1 --lun {lun} --bstype rbd --backing-store {settings.pool}/{image} {options}",
            f"logicalunit --op update --tid 1 --lun {lun} --params {traits}",
        ]
    commands += [
        f"account --op new --user {export.user} --password {export.secret}",
        f"account --op bind --tid 1 --user {export.user}",
        f"target --op bind --tid 1 --initiator-address {member.address}",  # tgt ORs its ACLs, so there is only the one
        # An initiator that is told of no such target gives up, so the port opens last.
        f"portal --op delete --param portal=127.0.0.1:{port}",
        f"portal --op new --param portal=0.0.0.0:{port}",
    ]
    lines = [f"tgtadm --control-port {port} --lld iscsi --mode {one}" for one in commands]
    return "\n".join([f"# {target.disk} {target.size}", *lines, ""]).encode()


def _units(ports: Collection[int]) -> list[str]:
    return [f"{UNIT}{port}.service" for port in sorted(ports)]


def _states() -> dict[int, str]:
    """Return the state of each tgtd that systemd runs or is starting, by its port."""
    rows = map(str.split, run("systemctl", "list-units", "--plain", "--no-legend", f"{UNIT}*").splitlines())
    return {int(unit.removeprefix(UNIT).partition(".")[0]): state for unit, _, state, *_ in rows}


class Exports:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._folder = settings, settings.run / "exports"
        self._orders = {int(path.name): path.read_bytes() for path in self._folder.glob("[0-9]*")}  # by port

    def _path(self, port: int) -> Path:
        return self._folder / str(port)

    def ports(self) -> dict[str, int]:
        """Return the port of each disk that has a tgtd."""
        return {text.split(maxsplit=2)[1].decode(): port for port, text in list(self._orders.items())}

    def apply(self, state: State, unsure: Collection[str]) -> None:
        """Take away before giving, so that a disk never has two writers. No disk of an `unsure` enclave is opened."""
        wanted = {
            target.disk: target
            for name, enclave in state.enclaves.items()
            for member in enclave.members.values()
            if member.export and enclave.vlan
            for target in targets(name, member, member.export)
        }
        kept = {
            disk: port
            for disk, port in self.ports().items()
            if disk in wanted and self._orders[port] == order(self._settings, port, wanted[disk])
        }
        running = {port for port, now in _states().items() if now != "failed"}
        if unwanted := {*self._orders, *running} - {*kept.values()}:
            run("systemctl", "stop", *_units(unwanted))
            for port in unwanted:
                self._path(port).unlink(missing_ok=True)
                self._orders.pop(port, None)
        free = (port for port in count(FIRST_PORT) if port not in self._orders)
        for disk, target in wanted.items():
            if disk not in kept and target.enclave not in unsure:
                text = order(self._settings, port := next(free), target)
                write(self._path(port), text, 0o600)
                self._orders[port] = text
        if stopped := self._orders.keys() - (running - unwanted):
            run("systemctl", "--no-block", "start", *_units(stopped))

    def unserved(self, disks: Collection[str]) -> dict[str, str]:
        """Return those of the disks that are not being served, each with where to read why."""
        ports, states = self.ports(), _states() if disks else {}
        closed = [disk for disk in disks if states.get(ports.get(disk, 0)) != "active"]
        return {disk: f"{UNIT}{ports[disk]}" if disk in ports else "bolted-warden" for disk in closed}

    def wait_until_served(self, disks: Collection[str]) -> dict[str, str]:
        """Wait for as long as disks keep opening, and return those that have not."""
        began = progressed = time.monotonic()
        waiting = self.unserved(disks)
        while waiting and time.monotonic() < min(progressed + OPEN_SECONDS + len(waiting), began + LONGEST_WAIT):
            time.sleep(0.1)
            before, waiting = len(waiting), self.unserved(waiting)
            if len(waiting) < before:
                progressed = time.monotonic()
        return waiting
