"""What libvirt needs on each host, so that any machine can start there."""

import base64
import pwd
import shutil
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from xml.etree.ElementTree import parse

from .machine import DOMAINS, KERNELS, Described, Host
from .status import run

USAGE = "bolted-machine "


def _secrets(site: Described, needed: Collection[str], only_looking: bool) -> bool:
    import libvirt

    with closing(libvirt.open("qemu:///system")) as hypervisor:
        known = {one.UUIDString(): one for one in hypervisor.listAllSecrets() if one.usageID().startswith(USAGE)}
        missing = [one for one in site.machines.values() if one.uuid not in known]
        stale = known.keys() - {*needed, *(one.uuid for one in site.machines.values())}
        if not only_looking:
            for one in site.machines.values():
                # Private, so that not even libvirt gives it out again.
                usage = f"<uuid>{one.uuid}</uuid><usage type='ceph'><name>{USAGE}{one.space}</name></usage>"
                secret = hypervisor.secretDefineXML(f"<secret private='yes'>{usage}</secret>")
                secret.setValue(base64.b64decode(site.keys[one.project]))
            for uuid in stale:
                known[uuid].undefine()
    return bool(missing or stale)


def install(site: Described, host: Host, image: str, in_use: Collection[str], only_looking: bool) -> bool:
    """`in_use` are the files that Pacemaker still names. Return whether anything differed."""
    wanted = {one.file: one.domain(host) for one in site.machines.values()}
    kept = [parse(path) for path in map(Path, in_use) if path.exists()]
    accounts = {one.account for one in site.machines.values()} - {one.pw_name for one in pwd.getpwall()}
    due = {path: text for path, text in wanted.items() if not path.exists() or path.read_text() != text}
    stale = {*DOMAINS.glob("*.xml")} - {*wanted, *map(Path, in_use)}
    kernels = {*KERNELS.glob("*")} - {KERNELS / image, *(Path(one.findtext("os/kernel", "")).parent for one in kept)}
    differed = _secrets(site, [one.findtext("uuid", "") for one in kept], only_looking)
    if not only_looking:
        for account in accounts:
            unable = ["--no-create-home", "--home-dir=/nonexistent", "--shell=/usr/sbin/nologin"]
            run("useradd", "--system", "--user-group", "--groups=kvm,libvirt-qemu", *unable, account)
        DOMAINS.mkdir(exist_ok=True)
        for path, text in due.items():
            path.with_suffix(".new").write_text(text)
            path.with_suffix(".new").replace(path)
        for path in stale:
            path.unlink()
        for folder in kernels:
            shutil.rmtree(folder)
    return bool(differed or accounts or due or stale or kernels)
