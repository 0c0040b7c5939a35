"""What libvirt needs on each host, so that any machine can start there."""

import os
import pwd
import shutil
from collections.abc import Collection
from pathlib import Path
from xml.etree.ElementTree import parse

from .machine import CEPH, CEPH_CONF, DOMAINS, KERNELS, Described, Host
from .status import run

NO_LOGIN = ("--no-create-home", "--home-dir=/nonexistent", "--shell=/usr/sbin/nologin")


def _write(path: Path, text: str, group: str) -> None:
    new = path.with_suffix(".new")
    new.unlink(missing_ok=True)
    with open(os.open(new, os.O_WRONLY | os.O_CREAT, 0o640), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    shutil.chown(new, group=group)
    new.replace(path)


def install(site: Described, host: Host, image: str, in_use: Collection[str], only_looking: bool) -> bool:
    """`in_use` are the domains' files that Pacemaker still names. Return whether anything differed."""
    wanted = {}
    for name, one in site.machines.items():
        wanted[one.ceph_conf] = f"{CEPH_CONF.read_text()}key = {site.keys[name]}\n", one.account
        wanted[one.file] = one.domain(host), "root"
    due = {path: one for path, one in wanted.items() if not path.exists() or path.read_text() != one[0]}
    accounts = {one.account for one in site.machines.values()} - {one.pw_name for one in pwd.getpwall()}
    stale = {*DOMAINS.glob("*.xml"), *CEPH.glob("bolted-machine.*.conf")} - {*wanted, *map(Path, in_use)}
    booted = {Path(parse(path).findtext("os/kernel", "")).parent for path in in_use if Path(path).exists()}
    kernels = {*KERNELS.glob("*")} - {KERNELS / image, *booted}
    if not only_looking:
        for account in accounts:
            run("useradd", "--system", "--user-group", "--groups=kvm,libvirt-qemu", *NO_LOGIN, account)
        DOMAINS.mkdir(exist_ok=True)
        for path, (text, group) in due.items():
            _write(path, text, group)
        for path in stale:
            path.unlink()
        for folder in kernels:
            shutil.rmtree(folder)
    return bool(accounts or due or stale or kernels)
