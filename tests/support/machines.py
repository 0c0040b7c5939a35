"""The unit tests' inventory, with two gateway hosts."""

from .inventory import parse


def gateway_host(number, switch, port):
    fence = {"agent": "fence_ipmilan", "ip": f"10.10.9.{number}", "username": "admin", "password": "fence-secret"}
    cabling = {"gateway_host_trunk": "eno2", "gateway_host_ports": {"switch": switch, "port": port}}
    return {"ansible_host": f"10.10.5.{number}", "gateway_host_fence": fence, **cabling}


def with_machines(*projects, change=lambda site, hosts: None):
    def both(site, hosts):
        hosts["gateway_hosts"] = {
            "gw1": gateway_host(1, "rack-a", "Gi1/0/40"),
            "gw2": gateway_host(2, "rack-b", "Et40"),
        }
        site["machines"] = {"addresses": "10.10.5.100-10.10.5.102"}
        for name in projects:
            hosts["gateways"].pop(f"gateway-{name}", None)
            site["projects"][name] = None
        change(site, hosts)

    return parse(both)
