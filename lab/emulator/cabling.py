"""The lab's networks. A router with no way out joins the hosts' uplinks; nodes and trunks are cabled to the switch."""

import sys

from . import plan
from .processes import run
from .switches import SSH_PORT


def _ip(namespace: str | None, *commands: str) -> None:
    run("ip", *(["-netns", namespace] if namespace else []), "-batch", "-", stdin="\n".join(commands))


def _namespace(name: str) -> None:
    _ip(None, f"netns add {name}")
    _ip(name, "link set lo up")


def _uplink(name: str, address: str) -> None:
    router = address.rpartition(".")[0] + ".1"
    leg = "to" + address.split(".")[2]
    _namespace(name)
    if name in plan.gateway_hosts():
        leg, joined = name, f"link set {name} master gwhosts"
    else:
        joined = f"address add {router}/24 dev {leg}"
    _ip(None, f"link add {leg} type veth peer name eth0 netns {name}", joined, f"link set {leg} up")
    _ip(name, f"address add {address}/24 dev eth0", "link set eth0 up", f"route add default via {router}")


def _patch(switch: str, port: str, namespace: str, link: str) -> None:
    _ip(switch, f"link add name {port} type veth peer name {link} netns {namespace}")
    for side, name in ((switch, port), (namespace, link)):
        # Open vSwitch's userspace datapath does not finish checksums that were left to the NIC.
        run("ip", "netns", "exec", side, "ethtool", "--offload", name, "tx", "off")


def _router_filter() -> str:
    def group(name: str) -> str:
        return "{ " + ", ".join(host.address for host in plan.all_hosts(name)) + " }"

    bmcs = plan.BMCS.rpartition(".")[0] + ".0/24"
    return f"""
        table inet router {{
            chain input {{
                type filter hook input priority 0; policy drop
            }}
            chain forward {{
                type filter hook forward priority 0; policy drop
                ct state established,related accept
                ip daddr {plan.MIRROR} tcp dport 80 accept
                ip saddr {plan.CONTROLLER} ip daddr != {bmcs} accept
                ip saddr {group("workstations")} ip daddr != {bmcs} accept
                ip saddr {group("isolation")} ip daddr {group("switches")} tcp dport {{ 22, {SSH_PORT} }} accept
                ip saddr {group("isolation")} ip daddr {bmcs} udp dport 623 accept
                ip saddr {group("isolation")} ip daddr {bmcs} tcp dport 443 accept
                ip saddr {group("isolation")} ip daddr {group("gateway_hosts")} tcp dport 22 accept
                iifname "gwhosts" accept  # Only its host confines a machine.
                ip saddr {group("ceph")} ip daddr {group("ceph")} accept
                ip saddr {group("gateways")} ip daddr {group("ceph")} tcp dport {{ 3300, 6800-7568 }} accept
                ip saddr {group("filers")} ip daddr {group("ceph")} tcp dport {{ 3300, 6800-7568 }} accept
                iifname "machines" ip daddr {group("ceph")} tcp dport {{ 3300, 6800-7568 }} accept
                ip saddr {group("gateways")} ip daddr {group("filers")} tcp dport 2200-2455 accept
                ip saddr {group("gateways")} ip daddr {group("isolation")} tcp dport 8443 accept
                ip saddr {group("gateways")} ip daddr {group("gateways")} udp dport 4600-4663 accept
                ip saddr {group("gateways")} ip daddr {plan.CONTROLLER} accept
                ip saddr {group("gateways")} ip daddr {group("workstations")} accept
            }}
        }}
    """


def cable(name: str) -> None:
    node = plan.node(name)
    _ip("bmcs", f"address add {node['bmc']['address']}/24 dev eth0")
    if plan.is_light(name):
        _namespace(name)
    for number, nic in enumerate(plan.nics(node)):
        if plan.is_light(name):
            _patch(nic["switch"], nic["port"], name, f"eth{number}")
            _ip(name, f"link set eth{number} address {nic['mac']}")
        else:
            _ip(nic["switch"], f"tuntap add {nic['port']} mode tap")


def lay() -> None:
    run("nft", "--file", "-", stdin=_router_filter())
    with open("/proc/sys/net/ipv4/ip_forward", "w") as setting:
        setting.write("1")
    for bridge, network in (("machines", plan.MACHINES), ("gwhosts", plan.GATEWAY_HOSTS)):
        _ip(None, f"link add {bridge} up type bridge", f"address add {network}.1/24 dev {bridge}")
    uplinks = {"controller": plan.CONTROLLER, "mirror": plan.MIRROR, "bmcs": plan.BMCS}
    for name, address in (uplinks | {host.name: host.address for host in plan.all_hosts()}).items():
        _uplink(name, address)
    for site in plan.sites():
        for name, project in plan.projects(site).items():
            gateway = f"gateway-{name}" if project["gateway"] == "own" else project["gateway"]
            _patch(project["switch"], project["port"], gateway, "trunk0")
    for name, host in plan.gateway_hosts().items():
        _patch(host["gateway_host_ports"]["switch"], host["gateway_host_ports"]["port"], name, "trunk0")
        _ip("bmcs", f"address add {host['gateway_host_fence']['ip']}/24 dev eth0")
    for name in plan.all_nodes():
        cable(name)
    near, far = plan.variables()["site_uplinks"]
    _patch(near["switch"], near["port"], far["switch"], far["port"])


if __name__ == "__main__":
    _patch(*sys.argv[1:])
