"""What became of node2, whose flash prepare.yml altered, and its recovery."""

import csv
import re

from harness import observe
from harness.observe import canaries, host
from harness.tenants import recover


def test_altered_firmware_is_rejected_with_its_event_named():
    reason = "failed attestation: PCR 0 (firmware code) differs from the node's baseline: in PCR 0, event "
    seen = observe.service("provider").get("nodes").json()["node2"]
    assert seen["state"] == "rejected" and seen["reason"].startswith(f"physics: {reason}")
    assert "must reflash" in seen["reason"]


def test_the_altered_node_got_no_key_no_disk_and_never_the_enclaves_vlan(research):
    switch = host("switch1")
    clean, altered = (switch.file(f"/root/{node}.pcap").content for node in ("node1", "node2"))
    assert b"/quotes/integrity" in altered
    for request in (b"/keys/ukey", b"/keys/vkey", b"/launch"):
        assert request in clean and request not in altered
    assert b"iqn." not in altered
    assert sorted(observe.disks("physics")) == ["research-1", "research-2"]

    history = list(csv.reader(switch.check_output("journalctl -I --unit watch-ports --output cat").splitlines()))
    tags = {port: {row[3] for row in history if len(row) == 4 and row[2] == port} for port in ("swp1", "swp2")}
    assert str(research.record["vlan"]) in tags["swp1"]
    assert len(tags["swp2"]) == 1 and str(research.record["vlan"]) not in tags["swp2"]
    assert "node2" not in observe.vlans()


def test_recovery_scrubs_every_byte_that_a_tenants_kernel_can_use(research):
    """Linux keeps the first MiB empty, and never touches what UEFI reserves."""
    ranges = re.findall(r"^(\w+)-(\w+) : System RAM", research.member().check_output("cat /proc/iomem"), re.M)
    usable = [(int(start, 16), int(end, 16) + 1) for start, end in ranges if int(start, 16) >= 1 << 20]
    assert sum(end - start for start, end in usable) > 1000 << 20
    observe.plant_canaries("node2")
    recover("node2")
    assert observe.states()["node2"] == "free"
    assert {hex(start): canaries("node2", start, end) for start, end in usable if canaries("node2", start, end)} == {}
