"""What root in the gateway of course, and the process that runs it, can reach."""

import re
import shlex
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from harness import machines, observe
from harness.observe import gateway, host
from harness.provider import PROBE

from emulator import gateway_machines, plan
from emulator.gateway_machines import space, where

OPEN = """
import glob, sys, rados, rbd
(conf,) = glob.glob("/etc/ceph/bolted-machine.course.*.conf")
with rados.Rados(rados_id="bolted-course.machine", conffile=conf) as cluster:
    for place in sys.argv[1:]:
        name, space, image = place.split("/")
        try:
            pool = cluster.open_ioctx(name); pool.set_namespace(space); rbd.Image(pool, image).read(0, 512)
            print("read")
        except rbd.PermissionError:
            print("refused")
"""
SEND = """
import socket, sys, time
source, address, port, count, pause = sys.argv[1:]
sender = socket.socket(type=socket.SOCK_DGRAM); sender.bind((source, 0))
for _ in range(int(count)):
    sender.sendto(bytes(1400), (address, int(port))); float(pause) and time.sleep(float(pause))
"""
# It asks for an address on a VLAN, with that VLAN's tag and with none.
ASK = """
import socket, struct, sys, time
vlan, target = int(sys.argv[1]), socket.inet_aton(sys.argv[2])
link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(3)); link.bind(("eth1", 0)); link.settimeout(1)
mac = bytes.fromhex("02aabbccdd01")
question = struct.pack("!HHHBBH", 0x806, 1, 0x800, 6, 4, 1) + mac + bytes(4) + bytes(6) + target
for tag in (b"", struct.pack("!HH", 0x8100, vlan)) * 3:
    link.send(b"\\xff" * 6 + mac + tag + question); time.sleep(0.3)
"""


def probe(machine, targets):
    return dict(zip(targets, machine.check_output("python3 -c %s " + " ".join(targets), PROBE).split(), strict=True))


def test_its_uplink_reaches_only_what_a_gateway_needs():
    address = {one.name: one.address for one in plan.hosts()}
    needed = [f"{address['ceph1']}:3300", f"{address['isolation']}:8443"]
    closed = [f"{address[name]}:22" for name in (*gateway_machines.HOSTS, "switch1", "gateway-genomics", "ceph1")]
    closed += [f"{address['isolation']}:22", f"{address['workstation']}:22", f"{machines.address('physics')}:22"]
    closed += [f"{plan.node('node3')['bmc']['address']}:443"]
    assert set(probe(host(where("course")), closed).values()) == {"open"}, "the lab's router lets all of it through"
    closed += [gateway("course").check_output("ip route show default").split()[2] + ":22"]
    found = probe(gateway("course"), needed + closed)
    assert found == dict.fromkeys(needed, "open") | dict.fromkeys(closed, "silent")


def heard(source="", count=3, pause=0.1):
    """The gateway sends datagrams to the controller. Return when each that arrived did, and from where."""
    with socket.socket(type=socket.SOCK_DGRAM) as listener, ThreadPoolExecutor() as pool:
        listener.bind((plan.CONTROLLER, 0))
        listener.settimeout(2)
        words = [SEND, source, *listener.getsockname(), count, pause]
        sending, found = (
            pool.submit(gateway("course").check_output, shlex.join(["python3", "-c", *map(str, words)])),
            [],
        )
        while True:
            try:
                sender = listener.recvfrom(2000)[1][0]
                found.append((time.monotonic(), sender))
            except TimeoutError:
                if sending.done():
                    return sending.result() or found


def test_it_sends_only_from_its_projects_address():
    machine = gateway("course")
    assert {sender for _, sender in heard()} == {machines.address("course")}
    for forged in (machines.address("physics"), "169.254.1.2"):
        machine.check_output(f"ip address add {forged}/32 dev eth0")
        try:
            assert heard(forged) == []
        finally:
            machine.check_output(f"ip address del {forged}/32 dev eth0")


def test_it_reaches_no_vlan_of_another_project(watched, ledgers):
    def is_heard_from(project):
        gateway(project).check_output("ip link set eth1 up; python3 -c %s %s %s", ASK, str(vlan), watched.address(1))
        return "02:aa:bb:cc:dd:01" in host("switch1").check_output("ovs-appctl fdb/show br-bolted")

    vlan, token = watched.record["vlan"], (observe.RUN / "site/secrets/projects/course/people/course/token").read_text()
    own = observe.service("physics", token).put("networks/own").json()["vlan"]
    try:
        assert own != vlan and not is_heard_from("course")
        assert is_heard_from("physics")
    finally:
        observe.service("physics", token).delete("networks/own").raise_for_status()


def test_its_process_is_unprivileged_and_opens_only_its_own_disks():
    ((name, pid),) = gateway_machines.processes("course")
    status = dict(re.findall(r"(\w+):\s+(\w+)", gateway_machines.in_lab("cat", f"/proc/{pid}/status")))
    assert (int(status["CapEff"], 16), status["NoNewPrivs"], status["Seccomp"]) == (0, "1", "2")
    assert status["Uid"] != "0"
    account = host(name).check_output(f"id --name --user {status['Uid']}")
    as_it = f"runuser --user {account} --"
    secrets = ["/etc/bolted-machines/cluster.json", "/etc/bolted-machines/ceph.keyring", "/etc/corosync/authkey"]
    for secret in (*secrets, f"/etc/ceph/bolted-machine.{space('physics')}.conf"):
        assert host(name).file(secret).exists and host(name).run(f"{as_it} test -r {secret}").rc == 1
    places = [*(f"bolted.gateways/{space(one)}/settings" for one in ("course", "physics")), "bolted-course//any"]
    opened = host(name).check_output(f"{as_it} python3 -c %s {' '.join(places)}", OPEN)
    assert opened.split() == ["read", "refused", "refused"]
    assert gateway("course").check_output("nproc") == "1"
    assert 900 < int(gateway("course").check_output("free --mebi").split()[7]) <= 1024


def test_its_people_and_its_bandwidth_change_with_no_restart():
    def changed(variables, groups):
        gateway_machines.site("physics", "course")(variables, groups)
        variables["site_projects"]["course"] |= {"people": ["course", "dora"], "machine": {"bandwidth": "10Mbit"}}

    def state():
        times = [when for when, _ in heard(count=20000, pause=0)]
        allowed = 1.25e6 * (times[-1] - times[0] + 1.1)  # It may save up a second and a tenth.
        return gateway("course").check_output("grep -c bolted-controller .ssh/authorized_keys"), len(
            times
        ) * 1400 <= allowed

    before = gateway_machines.processes("course")
    machines.deploy(changed).succeeded()
    assert state() == ("3", True)
    machines.deploy(gateway_machines.site("physics", "course")).succeeded()
    assert state() == ("2", False)
    assert gateway_machines.processes("course") == before
