"""What a gateway is asked to try, and what counts as reaching it."""

import socket
import subprocess
import threading

from ansible_collections.bolted.metal.plugins.module_utils.site import fences, inventory
from ansible_collections.bolted.metal.plugins.modules import fence_info
from support.inventory import HOSTS, parse


def targets(change=lambda site, hosts: None):
    return fences.targets(parse(change), inventory.logins(HOSTS["gateways"]))


def test_only_the_inventorys_bmcs_switches_and_gateways_are_tried():
    hosts = [one["ansible_host"] for kind in ("switches", "gateways") for one in HOSTS[kind].values()]
    bmcs = [node["bmc"]["address"] for node in parse().nodes.values()]
    assert sorted(one["address"] for one in targets()) == sorted([*bmcs, *hosts])


def test_a_port_that_answers_is_reached_and_one_that_refuses_is_not():
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket(type=socket.SOCK_DGRAM) as bmc:
        bmc.bind(("127.0.0.1", 0))
        threading.Thread(target=lambda: bmc.sendto(*bmc.recvfrom(100)), daemon=True).start()
        tcp, ipmi = listener.getsockname()[1], bmc.getsockname()[1]
        tried = [{"name": "the BMC of a1", "address": "127.0.0.1", "tcp": [tcp], "ipmi": [ipmi]}]
        assert fence_info.reached(tried) == [
            f"the BMC of a1, at 127.0.0.1 on TCP port {tcp}", f"the BMC of a1, at 127.0.0.1 on IPMI port {ipmi}",
        ]  # fmt: skip
    assert fence_info.reached(tried) == []


def test_the_routers_rules_load_twice_and_an_address_is_only_text():
    found = [*targets(), {"address": "localhost"}, {"address": "fd00::1"}, {"address": '" }\nflush ruleset'}]
    rules = fences.rules(found)
    load = 'for n in 1 2; do echo "$0" | nft --file - || exit; done; nft list ruleset'
    listed = subprocess.check_output(["unshare", "--net", "sh", "-c", load, rules], text=True)
    assert listed.count("ip saddr @gateways ip daddr @fenced") == 1 and "flush" not in rules
    assert all(one["address"] in listed for one in targets()) and "127.0.0.1" in listed
