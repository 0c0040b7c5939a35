"""Open vSwitch behind sshd, driven by the `switch` role as the isolation service drives it."""

import json
import shutil
from contextlib import contextmanager
from functools import cache

from isolation.switch import run_role

from . import sshd
from .programs import DEBIAN, WORK, run, start, wait_until
from .sandbox import CHECKOUT, ROOT

FOLDER, BRIDGE = WORK / "switch", "br-bolted"
PORTS = ["swp1", "swp2", "swp3", "swp4"]
PROBED = [1, 10, 20, *range(100, 105), 4094]  # the VLANs that the suite uses, and two that it does not


def vsctl(*arguments):
    return run(*DEBIAN, "ovs-vsctl", "--timeout=30", *arguments)


@cache
def install():
    """Return the switch's SSH server."""
    FOLDER.mkdir()
    (ROOT / "run/openvswitch").mkdir()
    run(*DEBIAN, "ovsdb-tool", "create", FOLDER / "conf.db")
    start(*DEBIAN, "ovsdb-server", "-vconsole:err", FOLDER / "conf.db", "--remote=punix:/run/openvswitch/db.sock")
    wait_until((ROOT / "run/openvswitch/db.sock").exists)
    vsctl("--no-wait", "init")
    start(*DEBIAN, "ovs-vswitchd", "-vconsole:err", "--disable-system", "--pidfile")
    for port in [*PORTS, "probe"]:
        run("ip", "link", "add", port, "up", "type", "veth", "peer", f"{port}-far")

    server = sshd.Server(FOLDER)
    login = {"ansible_host": "127.0.0.1", "ansible_user": "root", "switch_driver": "ovs"}
    (FOLDER / "switches.json").write_text(json.dumps({"all": {"hosts": {"switch1": login}}}))
    shutil.copy(CHECKOUT / "roles/isolation/files/switch.yml", FOLDER)
    (FOLDER / "ansible.cfg").write_text(
        f"[defaults]\ninventory = switches.json\ncollections_path = {CHECKOUT}/collections\nlocal_tmp = {FOLDER}\n"
        f"[ssh_connection]\nssh_args = -F /dev/null -i {server.login_key} -o UserKnownHostsFile={server.known_hosts}\n"
    )
    return server


class Rig:
    def __init__(self):
        self._server = install()
        vsctl("add-br", BRIDGE, "--", "set", "bridge", BRIDGE, "datapath_type=netdev")

    def close(self):
        vsctl("del-br", BRIDGE)

    def run(self, wanted, change):
        return run_role(FOLDER, "switch1", wanted, change)

    def set_by_hand(self, port, mode, *vlans):
        column = f"{'tag' if mode == 'access' else 'trunks'}={','.join(map(str, vlans))}"
        vsctl("--if-exists", "del-port", port, "--", "add-port", BRIDGE, port, f"vlan_mode={mode}", column)

    @contextmanager
    def down(self):
        self._server.stop()
        try:
            yield
        finally:
            self._server.start()

    def _deliveries(self, port):
        """Ask the forwarding engine itself. For each VLAN that leaves by `port`, return whether it is tagged there."""
        if port not in vsctl("list-ports", BRIDGE).split():
            return {}
        vsctl("add-port", BRIDGE, "probe")
        found = {}
        for vlan in PROBED:
            frame = f"in_port=probe,dl_vlan={vlan},dl_src=02:00:00:00:00:01,dl_dst=ff:ff:ff:ff:ff:ff"
            trace = run(*DEBIAN, "ovs-appctl", "ofproto/trace", "--names", BRIDGE, frame)
            tagged = True
            for action in trace.rpartition("Datapath actions: ")[2].strip().split(","):
                if action.startswith(("pop_vlan", "push_vlan")):
                    tagged = action.startswith("push")
                elif action == port:
                    found[vlan] = tagged
        vsctl("del-port", "probe")
        return found

    def vlans(self, port):
        return set(self._deliveries(port))

    def untagged(self, port):
        return next((vlan for vlan, tagged in self._deliveries(port).items() if not tagged), None)
