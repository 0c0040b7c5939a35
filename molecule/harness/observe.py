"""What the switch, Ceph, tgt and Keylime themselves say, whatever the product reports."""

import json
import mmap
import re
import secrets
import shlex
import ssl
import subprocess
import sys
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from ipaddress import IPv4Address
from pathlib import Path

import httpx
import yaml

from emulator import controller, plan, processes
from emulator.paths import RUN, inside, node_folder

from .tenants import ssh

CONNECT = "import socket, sys; socket.create_connection(sys.argv[1:], 3)"
CANARY = b"a secret that physics left in memory"
SWITCHES = [one.name for one in plan.hosts("switches")]
TRUNKS = {"trunk0", "eth1", "bolted-trunk"}
PORTS = [22, 53, 80, 445, 2049, 3260, 3300, 5353, 8443, 8881, 8890, 8891, 9002]


def host(name):
    return ssh(name, RUN / "ssh_config")


def bundled(project):
    """The gateway as the site's newest bundle has it, and its host key."""
    with tarfile.open(RUN / f"site/bundles/{project}.tar") as bundle:
        entry = yaml.safe_load(bundle.extractfile("sites.yml"))["sites"]["lab"].get("gateway", {})
        return entry, entry and bundle.extractfile(entry["host_key"]).read()


def gateway(project):
    """On its own host, or in a machine."""
    entry, host_key = bundled(project) if (RUN / f"site/bundles/{project}.tar").exists() else ({}, b"")
    if not entry.get("address", "").startswith(f"{plan.GATEWAY_HOSTS}."):
        return host(f"gateway-{project}")
    (folder := RUN / "machines" / project).mkdir(parents=True, exist_ok=True)
    (folder / "known").write_bytes(host_key)
    (folder / "config").write_text(
        f"HostName {entry['address']}\nUser root\nBatchMode yes\nConnectTimeout 10\nHostKeyAlias bolted-gateway\n"
        f'IdentityFile "{RUN}/site/secrets/projects/{project}/people/{project}/gateway_key"\n'
        f'UserKnownHostsFile "{folder}/known"\n'
    )
    return ssh(f"machine-{project}", folder / "config")


def service(project, token=None):
    bundle = controller.home(project) / "lab"
    return httpx.Client(
        base_url=f"https://{plan.hosts('isolation')[0].address}:8443/v1",
        verify=ssl.create_default_context(cafile=bundle / "ca.pem"),
        headers={"Authorization": f"Bearer {token or (bundle / 'token').read_text()}"},
        timeout=120,
        trust_env=False,
    )


def states():
    return {name: node["state"] for name, node in service("provider").get("nodes").json().items()}


def _ports(switch):
    """From the switch's Open vSwitch, which does the forwarding whatever its make. A bond goes by its first link."""
    listing = host(switch).check_output(
        "ovs-vsctl --format=csv --data=bare --no-headings --columns=name,tag,trunks,other_config list port"
    )
    rows = [line.split(",", 3) for line in listing.splitlines()]
    return {
        "".join(re.findall(r"bond-primary=(\w+)", more)) or port: {int(vlan) for vlan in f"{tag} {trunks}".split()}
        for port, tag, trunks, more in rows
    }


def vlans():
    """The VLANs on the first port of each node and project that is not shut."""
    with ThreadPoolExecutor() as pool:
        ports = dict(zip(SWITCHES, pool.map(_ports, SWITCHES), strict=True))
    users = plan.nodes() | plan.projects()
    return {
        name: ports[one["switch"]][one["port"]] for name, one in users.items() if one["port"] in ports[one["switch"]]
    }


def uplink(switch):
    return _ports(switch)["swp48"] - {4095}


def tgt_listing(machine):
    """What each of a gateway's tgtds serves, after a line with its port. The last release's one tgtd has port 0."""
    ports = r"pgrep -a '^tgtd$' | sed 's/.*--control-port \([0-9]*\).*/\1/; t; s/.*/0/'"
    return machine.check_output(
        f"for port in $({ports}); do echo Port $port; tgtadm -C $port -m target -o show; done; true"
    )


def targets(project):
    return re.findall(r"^Target \d+: \S+:disk\.([\w-]+)", tgt_listing(gateway(project)), re.M)


def tgt_port(project, member):
    return re.search(rf"^Port (\d+)\nTarget 1: \S+:disk\.{member}\.", tgt_listing(gateway(project)), re.M)[1]


def disks(project):
    return [
        name.split(".")[1] for name in host("ceph1").check_output(f"rbd ls bolted-{project}").split() if "disk." in name
    ]


def agent_records(project):
    curl = "cd /etc/bolted/keylime && curl -sSf --cacert ca.pem --cert client.pem --key client.key https://127.0.0.1:%s/v2.1/agents/"
    return [
        one
        for port in ("8881", "8891")
        for one in json.loads(gateway(project).check_output(curl, port))["results"]["uuids"]
    ]


def gateway_ports(project):
    return set(gateway(project).check_output("ovs-vsctl list-ports br-bolted").split()) - TRUNKS


def reaches(machine, address, port):
    """Whether a testinfra host can open a TCP connection."""
    return machine.run(shlex.join(["python3", "-c", CONNECT, address, str(port)])).rc == 0


def goes_on_with_ssh(connection):
    """Whether the server still answers on a connection whose greeting has been read."""
    connection.sendall(b"SSH-2.0-test\r\n")
    with suppress(TimeoutError):
        return bool(connection.recv(1))
    return False


def in_namespace(name, *command):
    return subprocess.run([*controller.in_network(name), *command], capture_output=True, text=True, check=False)


def eventually(check, seconds=30):
    """Call `check` until it returns something true, and return that. A check that only asserts must return True."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            result = check()
            assert result, f"the check still returned {result!r} after {seconds} s"
            return result
        except (AssertionError, RuntimeError, httpx.TransportError):  # testinfra raises RuntimeError when SSH fails
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def assert_only(*enclaves, project="physics"):
    """The project holds what these enclaves need and nothing more: no node, VLAN, export or agent record has leaked."""

    def check():
        members = {name: node for enclave in enclaves for name, (node, _) in enclave.placed.items()}
        networks = {enclave.record["vlan"] for enclave in enclaves} - {None}
        mine = {name: node["state"] for name, node in service(project).get("nodes").json().items() if node["mine"]}
        assert mine == dict.fromkeys(members.values(), "allocated")
        ports = vlans()
        assert ports.get(project, set()) == networks
        assert {node for node in ports if node in plan.nodes() and ports[node] & networks} == set(members.values())
        assert gateway_ports(project) == {f"enclave{vlan}" for vlan in networks}
        assert sorted(targets(project)) == sorted(members)
        assert agent_records(project) == []
        return True

    eventually(check)


def reboot(name):
    machine = host(name)
    started = "systemctl show --value --property=UserspaceTimestampMonotonic"
    before = machine.check_output(started)
    machine.run("systemctl reboot --no-block")
    eventually(lambda: machine.check_output(started) != before, 180)
    machine.run("systemctl is-system-running --wait")


def neighbour(address, distance=-1):
    """By default the gateway, which has the address before a lone node's or a first member's."""
    return str(IPv4Address(address) + distance)


def open_ports(namespace, address):
    """Which of the TCP ports that anything in the lab listens on take a connection."""
    probe = f"""
import socket
from concurrent.futures import ThreadPoolExecutor
def is_open(port):
    with socket.socket() as connection:
        connection.settimeout(1)
        return not connection.connect_ex(({address!r}, port))
print(list(p for p, yes in zip({PORTS}, ThreadPoolExecutor(20).map(is_open, {PORTS})) if yes))
"""
    return json.loads(in_namespace(namespace, sys.executable, "-c", probe).stdout)


def http(namespace, url, body=None):
    """The status of a request made from a namespace, and its JSON if it succeeded."""
    call = f"r = httpx.request({'GET' if body is None else 'POST'!r}, {url!r}, json={body!r}, trust_env=False)"
    script = f"import httpx, json; {call}; print(json.dumps([r.status_code, r.is_success and r.json()]))"
    return json.loads(in_namespace(namespace, sys.executable, "-c", script).stdout)


@contextmanager
def site_setting(change):
    """Run the isolation service with a changed description of the site."""
    machine, path = host("isolation"), "/etc/bolted-isolation/site.json"
    original = machine.file(path).content_string

    def deploy(text):
        machine.check_output(f"printf %%s %s > {path} && systemctl restart bolted-isolation", text)
        eventually(lambda: service("provider").get("caller").is_success)

    site = json.loads(original)
    change(site)
    deploy(json.dumps(site))
    try:
        yield
    finally:
        deploy(original)


def captured(node, packets="tcp port 9002"):
    """Gives a function that returns all that has crossed the node's switch port: by default, to or from its agent."""
    return captured_on(host(plan.node(node)["switch"]), packets, plan.node(node)["port"])


@contextmanager
def captured_on(machine, packets, link="any"):
    unit = f"capture-{link}-{secrets.token_hex(4)}"  # captures may be nested
    command = f"tcpdump --immediate-mode -Z root -U -i {link} -w /run/{unit} {shlex.quote(packets)}"
    machine.check_output(f"systemd-run --collect --unit {unit} {command}")
    eventually(lambda: machine.file(f"/run/{unit}").exists)
    try:
        yield lambda: machine.file(f"/run/{unit}").content
    finally:
        machine.run(f"systemctl stop {unit}; rm -f /run/{unit}")


def _memory(node):
    return Path(f"/proc/{controller.pid()}/root/run/memory/{node}")


def plant_canaries(node):
    """Fill the memory of a node that is off, as its last tenant might have left it."""
    with _memory(node).open("r+b") as memory:
        for _ in range(_memory(node).stat().st_size >> 20):
            memory.write((CANARY * 30_000)[: 1 << 20])


def canaries(node, start=0, end=None):
    with _memory(node).open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as memory:
        end = end or len(memory)
        return sum(memory[at : min(at + (1 << 24), end)].count(CANARY) for at in range(start, end, 1 << 24))


def passes_jumbo_frames(machine, address):
    """Whether a 9,000-byte packet, which may not be fragmented, gets there: the answer is "port unreachable"."""
    script = """import socket, sys
probe = socket.socket(type=socket.SOCK_DGRAM)
probe.setsockopt(socket.IPPROTO_IP, 10, 2)  # IP_MTU_DISCOVER, IP_PMTUDISC_DO
probe.settimeout(5)
probe.connect((sys.argv[1], 9))
probe.send(bytes(8972))
probe.recv(1)"""
    return "ConnectionRefusedError" in machine.run(shlex.join(["python3", "-c", script, address])).stderr


def chassis(node):
    """What the node's power supply says, whatever its BMC does."""
    return processes.run(*controller.in_lab(), inside(node_folder(node)) / "chassis", "get", "power")


def press(node, power):
    """Switch a node on with "1" or off with "0", behind its BMC's back."""
    processes.run(*controller.in_lab(), inside(node_folder(node)) / "chassis", "set", "power", power)
