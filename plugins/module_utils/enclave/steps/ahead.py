"""What is done while nodes boot, so that a node which has passed the gate waits for none of it."""

from concurrent.futures import ThreadPoolExecutor

from ...airlock.gate import Firmware
from ..member import disks
from ..request import custom_kernel, networks
from ..state import record
from . import lineup, payload
from .session import Session


def prepare(session: Session) -> None:
    site, enclave = session.site, session.enclave
    with ThreadPoolExecutor(1) as background:
        vlan = (
            None
            if enclave.vlan
            else background.submit(networks.ensure, site.service, enclave.name, enclave.spec.networks)
        )
        if enclave.spec.launch:
            custom_kernel.send(site, enclave.spec.launch)
        else:
            _disks_and_kernels(session)
        if vlan:
            enclave.vlan = vlan.result()


def _disks_and_kernels(session: Session) -> None:
    site, enclave = session.site, session.enclave
    members, early = list(lineup.members(enclave).values()), Firmware.of(site).early
    systems = disks.make_ahead(site, enclave, members, lambda: record.save(enclave))
    systems += [member.system for member in members if member.has_disk]
    site.warden.fetch_files(
        sorted({one["sha256"] for boot in systems for one in payload.boot_files(enclave, boot, early)})
    )
