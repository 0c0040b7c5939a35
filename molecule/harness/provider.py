"""What a curious or hostile provider can see and do: in its Ceph, and on its switch."""

import json
import secrets
import struct
import sys
from contextlib import contextmanager

from emulator import plan, switches

from . import observe
from .observe import eventually, host

PROBE = """
import socket, sys
def answer(target):
    try:
        socket.create_connection(target.split(":"), 2)
    except TimeoutError:
        return "silent"
    except ConnectionRefusedError:
        return "closed"
    return "open"
print(*map(answer, sys.argv[1:]))
"""


def in_pool(project, code):
    """Run Python on the Ceph host, with the project's pool as `pool`, and return what it leaves in `result`."""
    opening = (
        f"import json, rados, rbd\nc = rados.Rados(conffile=''); c.connect(); pool = c.open_ioctx('bolted-{project}')"
    )
    return json.loads(
        host("ceph1").check_output("python3 -c %s", f"{opening}\nresult = None\n{code}\nprint(json.dumps(result))")
    )


def read(project, image, offset, length):
    return bytes.fromhex(in_pool(project, f"result = rbd.Image(pool, {image!r}).read({offset}, {length}).hex()"))


def flip(project, image, *offsets):
    """Change one bit at each offset. Doing it again puts them back."""
    change = "i.write(bytes([i.read(at, 1)[0] ^ 1]), at)"
    in_pool(project, f"with rbd.Image(pool, {image!r}) as i:\n for at in {offsets}: {change}")


def sees_a_marker_written(enclave):
    """The first member writes a marker to its disk. Where does the provider find it?"""
    marker = secrets.token_hex(16)
    with observe.captured(enclave.placed[f"{enclave.name}-1"][0], "ip") as capture:
        enclave.member().check_output("echo %s > /root/seen && sync", marker)
        on_the_way_to_disk = marker.encode() in capture()
    search = f"result = any(b'{marker}' in pool.read(one.key, 1 << 25) for one in pool.list_objects())"
    return {"ceph": in_pool(enclave.project, search), "iscsi": on_the_way_to_disk}


def sees_a_marker(enclave):
    """The first member writes a marker to its disk, and sends one to the second. Where does the provider find them?"""
    marker, node = secrets.token_hex(16), enclave.placed[f"{enclave.name}-1"][0]
    send = (
        f"import socket; s = socket.create_connection(('{enclave.name}-2', 22)); s.send(b'{marker}'); print(s.recv(3))"
    )
    with observe.captured(node, f"host {enclave.address(2)}") as capture:
        assert enclave.member().check_output("python3 -c %s", send) == "b'SSH'"
        eventually(lambda: len(capture()) > 400)
        on_the_way_to_peer = marker.encode() in capture()
    return sees_a_marker_written(enclave) | {"peer": on_the_way_to_peer}


def frames(capture):
    """The Ethernet frames in a pcap file."""
    at = 24
    while at + 16 <= len(capture):
        (length,) = struct.unpack_from("<I", capture, at + 8)
        yield capture[at + 16 : at + 16 + length]
        at += 16 + length


@contextmanager
def intruder(enclave, node="light2"):
    """Put a free light node's port on the enclave's VLAN. Gives a function that says how ADDRESS:PORTs answer it."""
    place, prefix = plan.node(node), enclave.record["spec"]["subnet"].partition("/")[2]
    (link,) = (
        one["ifname"]
        for one in json.loads(observe.in_namespace(node, "ip", "-json", "link").stdout)
        if one["address"] == place["mac"]
    )
    switches.move_by_hand(place["switch"], place["port"], enclave.record["vlan"])
    address = f"{observe.neighbour(enclave.address(1), 50)}/{prefix}"
    for command in (f"address flush dev {link}", f"link set {link} up", f"address add {address} dev {link}"):
        observe.in_namespace(node, "ip", *command.split()).check_returncode()
    try:
        yield lambda *targets: observe.in_namespace(node, sys.executable, "-c", PROBE, *targets).stdout.split()
    finally:
        observe.in_namespace(node, "ip", "address", "flush", "dev", link)
        observe.service("provider").post("audits", params={"repair": True}).raise_for_status()
