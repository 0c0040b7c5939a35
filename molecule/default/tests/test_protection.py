"""A sealed, watched member, as Ceph, the switch and its power supply show it."""

import pytest
from harness import cutoff, observe, provider
from harness.observe import eventually

ESP, UDP, IKE = 50, 17, 500


@pytest.mark.usefixtures("ward")  # no playbook may be setting the switch while a port is moved by hand
def test_without_encryption_the_provider_reads_disks_and_traffic_and_can_join_the_vlan(research):
    """The control for the tests below, and for the scenario `sealed`."""
    assert provider.sees_a_marker(research) == {"ceph": True, "iscsi": True, "peer": True}
    with provider.intruder(research) as answers:
        assert answers(f"{research.address(1)}:22", f"{research.address(1)}:7") == ["open", "closed"]


def test_what_a_sealed_member_writes_is_neither_in_ceph_nor_on_the_wire(ward):
    assert ward.placed == {"ward-1": ("node2", "trusted")}
    assert provider.read("clinic", ward.record["members"]["ward-1"]["disk"], 0, 6) == b"LUKS\xba\xbe"
    with observe.captured("node2", "ip") as capture:
        assert provider.sees_a_marker_written(ward) == {"ceph": False, "iscsi": False}
        frames = list(provider.frames(capture()))
    assert sum(len(frame) for frame in frames if frame[23] == ESP) > 4096
    others = {(frame[23], int.from_bytes(frame[36:38])) for frame in frames if frame[23] != ESP}
    assert others <= {(UDP, IKE)}


def test_an_unlisted_program_costs_a_member_its_disk_its_port_and_its_power(ward):
    cutoff.plant(ward.member())
    cutoff.await_quotes(ward, 1, 2)
    assert observe.targets("clinic") == ["ward-1"] and len(cutoff.connections(ward, 1)) == 2
    assert "node2" in observe.vlans() and cutoff.is_on("node2")

    digest = cutoff.violate(ward.member())
    cutoff.await_disk_and_power(ward, 1, "node2")
    eventually(lambda: "node2" not in observe.vlans() and cutoff.connections(ward, 1) == [], 60)
    ward.run("status").failed(f"{cutoff.UNLISTED} (sha256 {digest}) is not allowed")
    assert ward.placed == {"ward-1": ("node2", "revoked")}
