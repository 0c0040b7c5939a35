"""The service hosts: Debian 13 containers with real systemd and sshd."""

import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

from . import plan
from .paths import BASE, RUN, inside
from .processes import run, start

REBOOTED = 133  # systemd-nspawn's exit status
DISK_SIZE = 40 << 30  # sparse
# What filers need, and a container would lack.
DEVICES = {
    "fuse": (stat.S_IFCHR | 0o666, 10, 229),
    "loop-control": (stat.S_IFCHR | 0o600, 10, 237),
    **{f"loop{number}": (stat.S_IFBLK | 0o600, 7, number) for number in range(32)},
}


def make_devices() -> None:
    Path("/run/devices").mkdir()
    for name, (mode, major, minor) in DEVICES.items():
        os.mknod(f"/run/devices/{name}", mode, os.makedev(major, minor))
        os.chmod(f"/run/devices/{name}", stat.S_IMODE(mode))


def make_keys() -> None:
    """The provider's login, and an ssh_config that knows each host by name."""
    for name in ("ssh_key", "host_key"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", RUN / name)
    (RUN / "known_hosts").write_text("* " + (RUN / "host_key.pub").read_text())
    (RUN / "ssh_config").write_text(
        "".join(f"Host {host.name}\n  HostName {host.address}\n" for host in plan.all_hosts())
        + f'Host *\n  User root\n  BatchMode yes\n  IdentityFile "{RUN}/ssh_key"\n'
        + f'  UserKnownHostsFile "{RUN}/known_hosts"\n'
    )


def files(name: str, address: str) -> dict[str, str]:
    return {
        "etc/hostname": name,
        "etc/hosts": f"127.0.0.1 localhost\n{address} {name}",
        "etc/resolv.conf": "",
        "etc/apt/sources.list": f"deb [trusted=yes] http://{plan.MIRROR}/ ./",
        "etc/pip.conf": f"[global]\nno-index=true\nfind-links=http://{plan.MIRROR}/wheels/\ntrusted-host={plan.MIRROR}",
        "root/.ssh/authorized_keys": (RUN / "ssh_key.pub").read_text(),
    }


def install(host: plan.Host) -> Path:
    """A new Debian system that installs from the lab's mirror, unless this is a copy of a lab, which has one."""
    folder = inside(RUN / "hosts" / host.name)
    root, is_new = folder / "root", not (folder / "upper").exists()
    for name in ("upper", "work", "root"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    run(
        "mount",
        "-t",
        "overlay",
        host.name,
        root,
        "-o",
        f"lowerdir={inside(BASE)},upperdir={folder}/upper,workdir={folder}/work",
    )
    if not is_new:
        return root
    for name, text in files(host.name, host.address).items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text + "\n")
    for suffix in ("", ".pub"):
        shutil.copy(RUN / f"host_key{suffix}", root / f"etc/ssh/ssh_host_ed25519_key{suffix}")
    for disk in host.disks:
        path = root / disk.lstrip("/")
        path.touch()
        os.truncate(path, DISK_SIZE)
    return root


def boot(host: plan.Host, root: Path, cgroup: Path, *options: str) -> subprocess.Popen[bytes]:
    own = cgroup / f"{host.name}-{os.urandom(2).hex()}"
    own.mkdir()
    return start(
        host.name, "sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', own,
        "env", "SYSTEMD_NSPAWN_API_VFS_WRITABLE=network",
        "systemd-nspawn", "--boot", f"--directory={root}", f"--machine={host.name}", "--register=no", "--keep-unit",
        "--resolv-conf=off", "--timezone=off", "--link-journal=no", "--console=read-only",
        f"--network-namespace-path=/run/netns/{host.name}", "--capability=CAP_NET_ADMIN", *options,
        "--system-call-filter=open_by_handle_at", *(f"--bind=/run/devices/{name}:/dev/{name}" for name in DEVICES),
    )  # fmt: skip


def clear_network(host: plan.Host, cables: set[str]) -> None:
    """A real reboot would have cleared these."""
    run("ip", "netns", "exec", host.name, "nft", "flush", "ruleset")
    for link in links(host) - cables:
        if not link.startswith("swp"):  # LAB_LIGHT cables ports of a switch that is up.
            run("ip", "-netns", host.name, "link", "delete", link)


def keep_running(host: plan.Host, cgroup: Path) -> None:
    """Boot a host, and boot it again whenever it reboots. If it leaves /wipe behind, it comes back newly installed."""
    root, cables = install(host), links(host)
    while boot(host, root, cgroup).wait() == REBOOTED:
        clear_network(host, cables)
        if (root / "wipe").exists():
            run("umount", "--lazy", root)
            shutil.rmtree(root.parent)
            install(host)


def links(host: plan.Host) -> set[str]:
    return {link["ifname"] for link in json.loads(run("ip", "-netns", host.name, "-json", "link"))}
