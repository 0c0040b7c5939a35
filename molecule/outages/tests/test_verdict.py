"""A verdict is enforced while the gateway can store nothing, and outlives that gateway."""

import socket

from harness import cutoff, east, observe
from harness.hardware import rebuild_gateway
from harness.observe import eventually, gateway
from harness.tenants import Enclave

from emulator import plan

UPLINK = next(one.address for one in plan.hosts() if one.name == "gateway-physics")
SMALL_VAR = """systemctl stop 'bolted-*'; sync
mke2fs -q -t ext4 -m 0 -d /var /var.img $(($(du -sm /var | cut -f1) * 5 / 4 + 200))M
echo '/var.img /var ext4 loop' >> /etc/fstab"""
FILL = "fallocate -l $(df -B1 --output=avail /var | tail -n 1) /var/most; cat /dev/zero > /var/rest"


def test_a_revoked_member_loses_its_ways_in_and_out_while_its_port_cannot_be_shut():
    def gets_out():
        return observe.open_ports("light1", plan.MIRROR) == [80]

    door = {"port": 2222, "member": "doors-1", "member_port": 22, "sources": "0.0.0.0/0"}
    doors = Enclave("physics", "doors", "light1", watch=True, egress=[f"{plan.MIRROR}:80"], publish=[door])
    try:
        doors.run("create").succeeded()
        with socket.create_connection((UPLINK, 2222), 5) as one, socket.create_connection((UPLINK, 2222), 5) as two:
            assert one.recv(200).startswith(b"SSH-") and two.recv(200).startswith(b"SSH-")
            assert observe.goes_on_with_ssh(one) and gets_out()
            with east.service_stopped("isolation"):
                cutoff.violate_light(doors, 1)
                assert "light1" in observe.vlans() and cutoff.is_on("light1")
                assert not observe.goes_on_with_ssh(two) and not gets_out()
                doors.run("status").failed("doors-1 on light1 is revoked")
    finally:
        doors.delete()


def test_an_allowed_program_runs_from_any_path(watched):
    for name in (r"\377", r"two\nlines"):
        watched.member().check_output(f"""cd /tmp; name=$(printf '{name}'); cp /usr/bin/true "$name" && "./$name" """)
    cutoff.await_quotes(watched, 1)
    assert "watched-1" in observe.targets("physics")


def test_with_the_gateways_disk_full_a_member_is_cut_off_and_stays_so_on_a_rebuilt_gateway(watched, safe):
    safe.delete()
    machine = gateway("physics")
    machine.check_output("sh -ec %s", SMALL_VAR)
    observe.reboot("gateway-physics")
    try:
        cutoff.await_quotes(watched, 1)
        eventually(lambda: cutoff.plant(watched.member()), 180)
        assert "No space left" in machine.run(FILL).stderr
        cutoff.await_quotes(watched, 1)
        cutoff.violate(watched.member())
        cutoff.await_disk_and_power(watched, 1, "node1")
        assert 'cut_offs": {}' in machine.check_output("python3 -m json.tool /var/lib/bolted-warden/state.json")
        machine.check_output("systemctl restart bolted-warden")
        eventually(lambda: machine.socket("tcp://0.0.0.0:80").is_listening)
        assert observe.targets("physics") == []
    finally:
        rebuild_gateway("physics")
    watched.run("create").failed("Choose its next disk with -e enclave_replace=watched-1")
    assert observe.targets("physics") == [] and not cutoff.is_on("node1")
