"""One tgtd for each exported disk. systemd runs it, on an order that is written here.

tgtd opens and closes images in its one main loop, and will not drop a disk that has a command in flight. With a process
to itself, a disk that Ceph holds up delays no other, and can always be closed.
"""

import time
from collections.abc import Collection
from itertools import count
from pathlib import Path

from ..host import run, write
from ..model import Export, Member, Settings, State, companions

PREFIX = "iqn.2026-12.metal.bolted:"
UNIT = "bolted-disk@"
FIRST_PORT = 21000  # as the unit and the gateway's firewall have it
OPEN_SECONDS = 30


def order(settings: Settings, port: int, member: Member, export: Export) -> bytes:
    """Return the script that sets up a new tgtd. The model's patterns keep each word plain."""
    commands = [f"target --op new --tid 1 --targetname {PREFIX}{export.disk}"]
    for lun, image in enumerate([export.disk, *(companions(export.disk) if export.encrypted else ())], 1):
        options = f"--bsopts 'conf={settings.ceph_conf};id={settings.ceph_user}'"
        # Without lbppbe, tgt gives the size of a Ceph object as that of a physical block.
        traits = f"lbppbe=3,readonly={int(lun > 1)}" if export.encrypted else "thin_provisioning=1"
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
    lines = [f"# {export.disk}", *(f"tgtadm --control-port {port} --lld iscsi --mode {one}" for one in commands)]
    return "\n".join([*lines, ""]).encode()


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
        return {text[2 : text.index(b"\n")].decode(): port for port, text in list(self._orders.items())}

    def apply(self, state: State, unsure: Collection[str]) -> None:
        """Take away before giving, so that a disk never has two writers. No disk of an `unsure` enclave is opened."""
        wanted = {
            member.export.disk: (name, member, member.export)
            for name, enclave in state.enclaves.items()
            for member in enclave.members.values()
            if member.export and enclave.vlan
        }
        kept = {
            disk: port
            for disk, port in self.ports().items()
            if disk in wanted and self._orders[port] == order(self._settings, port, *wanted[disk][1:])
        }
        running = {port for port, now in _states().items() if now != "failed"}
        if unwanted := {*self._orders, *running} - {*kept.values()}:
            run("systemctl", "stop", *_units(unwanted))
            for port in unwanted:
                self._path(port).unlink(missing_ok=True)
                self._orders.pop(port, None)
        free = (port for port in count(FIRST_PORT) if port not in self._orders)
        for disk, (name, member, export) in wanted.items():
            if disk not in kept and name not in unsure:
                text = order(self._settings, port := next(free), member, export)
                write(self._path(port), text, 0o600)
                self._orders[port] = text
        if stopped := self._orders.keys() - (running - unwanted):
            run("systemctl", "--no-block", "start", *_units(stopped))

    def unserved(self, disks: Collection[str], patience: float = 0) -> dict[str, str]:
        """Return those of the disks that are not being served, each with where to read why."""
        deadline = time.monotonic() + patience
        while disks:
            ports, states = self.ports(), _states()
            disks = [disk for disk in disks if states.get(ports.get(disk, 0)) != "active"]
            if not disks or time.monotonic() >= deadline:
                break
            time.sleep(0.1)
        return {disk: f"{UNIT}{ports[disk]}" if disk in ports else "bolted-warden" for disk in disks}
