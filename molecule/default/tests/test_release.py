"""Giving the nodes back, and their use by another project."""

from harness import observe
from harness.observe import CANARY, canaries, eventually, reaches
from harness.tenants import finish


def test_release_scrubs_attests_and_frees_the_node(research, ward):
    write = f"import sys; [sys.stdout.buffer.write({CANARY!r} * 1000) for _ in range(2000)]"
    research.member().check_output("python3 -c %s > /dev/shm/canary", write)
    assert canaries("node1") > 1_000_000

    deleting = ward.start("release", delete_disks="ward")  # so that the three nodes boot together
    output = research.run("release").succeeded().output
    finish(deleting).succeeded()
    assert observe.disks("clinic") == []
    assert "node1: passed by Keylime" in output
    assert canaries("node1") == 0
    assert (research.status["members"], research.status["parked"]) == ([], ["research-1", "research-2"])
    assert (observe.states()["node1"], observe.vlans()) == ("free", {})
    observe.assert_only()


def test_the_other_project_uses_the_node_as_open_and_the_projects_are_apart(research, genes):
    """research-1 moves to node3, with its files. Both enclaves have one subnet, so only VLANs part them."""
    moving = research.start("create", nodes=1, placement=["node3"])
    genes.run("create", subnet=research.record["spec"]["subnet"]).succeeded()
    finish(moving).succeeded()
    assert genes.placed == {"genes-1": ("node1", "unattested")}
    assert research.member().file("/root/marker").content_string == "written-through-to-ceph\n"
    assert not genes.member().file("/root/marker").exists

    beacons = {
        genes: observe.neighbour(research.address(1), 100),
        research: observe.neighbour(research.address(1), 101),
    }
    for enclave, address in beacons.items():
        enclave.member().check_output(f"ip address add {address}/22 dev bolted0")
        eventually(lambda enclave=enclave, address=address: reaches(observe.gateway(enclave.project), address, 22))
    assert not reaches(research.member(), beacons[genes], 22)
    assert not reaches(genes.member(), beacons[research], 22)
