"""The gateway hosts: containers like the other hosts, but with a BMC that can cut their power."""

import time
from pathlib import Path

from . import bmcs, hosts, plan
from .paths import RUN, inside
from .processes import run

# `state` is on, off or crashed. A BMC takes a host that has crashed to be on.
BUTTON = """\
#!/bin/sh
cd "${0%/*}" || exit
case "$*" in
"get power") grep -q off state && echo power:0 || echo power:1 ;;
"set power 1") grep -q crashed state || echo on > state ;;
"set power 0" | crash)
    [ "$1" = crash ] && echo crashed > state || echo off > state
    pkill -KILL --parent "$(cat nspawn.pid)" || true
    ;;
esac
"""
# What libvirt would do on a real host, and cannot in a container.
QEMU_CONF = "cgroup_controllers = []\nnamespaces = []\nremember_owner = 0\n"
DARK = "table inet dark { chain in { type filter hook prerouting priority -400; policy drop; }; }"


def folder(name: str) -> Path:
    return RUN / "hosts" / name


def keep_running(host: plan.Host, cgroup: Path) -> None:
    root, cables, own = hosts.install(host), hosts.links(host), inside(folder(host.name))
    (root / "etc/libvirt").mkdir(exist_ok=True)
    (root / "etc/libvirt/qemu.conf").write_text(QEMU_CONF)
    (own / "state").write_text("on")
    (own / "chassis").write_text(BUTTON)
    (own / "chassis").chmod(0o755)
    fence = plan.gateway_hosts()[host.name]["gateway_host_fence"]
    bmcs.simulate(host.name, own, fence | {"address": fence["ip"]}, fence["ip"].replace(".", ""))
    ip, nft = ["ip", "-netns", host.name], ["ip", "netns", "exec", host.name, "nft"]
    while True:
        container = hosts.boot(host, root, cgroup, "--capability=CAP_IPC_LOCK")
        (own / "nspawn.pid").write_text(str(container.pid))
        if container.wait() == 0:
            (own / "state").write_text("off")
        hosts.clear_network(host, cables)
        run(*ip, "address", "flush", "dev", "eth0", "secondary")
        run(*ip, "link", "set", "trunk0", "down")
        run(*nft, DARK)
        while (own / "state").read_text().strip() != "on":
            time.sleep(0.2)
        run(*nft, "flush", "ruleset")
