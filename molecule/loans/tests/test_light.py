"""Loans, and sites that are down, on light nodes."""

import secrets
import shlex

import pytest
from harness import cutoff, east, observe
from harness.tenants import play

from emulator import faults

SEND = "import socket, sys; socket.socket(type=socket.SOCK_DGRAM).sendto(sys.argv[2].encode(), (sys.argv[1], 9))"


@pytest.fixture
def wide(enclave):
    made = enclave("physics", "wide", "light1", "east.light5")
    made.run("create").succeeded()
    yield made
    made.delete()
    east.assert_nothing_is_lent()


def where(enclave):
    return {one["name"]: (one["site"], one["node"], one["trust"]) for one in enclave.status["members"]}


def has_its_gateway(enclave):
    """A login that begins before the gateway has its address in the enclave leaves by the default route, and hangs."""
    addresses = observe.host("gateway-physics").check_output("ip -4 -oneline address")
    return f" {observe.neighbour(enclave.address(1))}/" in addresses


def test_one_enclave_spans_two_sites_and_only_ciphertext_passes_between_them(wide):
    assert where(wide) == {"wide-1": ("lab", "light1", "trusted"), "wide-2": ("east", "light5", "trusted")}
    assert east.networks()["wide"] != wide.record["vlan"]
    assert observe.reaches(wide.member(1), "wide-2", 22) and observe.reaches(wide.member(2), "wide-1", 22)
    assert wide.run("create").succeeded().changed == 0
    play("physics", "node_console", node_console_node="wide-2").succeeded()

    lender, mark = observe.host("gateway-physics-east"), secrets.token_hex(12)
    with observe.captured("light5", "udp") as port, observe.captured_on(lender, "udp portrange 4600-4663") as line:
        wide.member(1).check_output(shlex.join(["python3", "-c", SEND, wide.address(2), mark]))
        observe.eventually(lambda: mark.encode() in port())
        assert len(line()) > 100 and mark.encode() not in line()
    assert "Target" not in observe.tgt_listing(lender)
    assert wide.record["authority"]["key"].splitlines()[1] not in lender.check_output(
        "cat /var/lib/bolted-warden/*.json"
    )

    for gateway in ("gateway-physics-east", "gateway-physics"):
        observe.reboot(gateway)
        observe.eventually(lambda: has_its_gateway(wide) and observe.reaches(wide.member(1), "wide-2", 22), 90)

    key = wide.member(2).check_output("cat /run/bolted/ssh_host_key")
    wide.run("create", placement=["light1", "light2"]).succeeded()
    assert where(wide)["wide-2"] == ("lab", "light2", "trusted")
    assert wide.member(2).check_output("cat /run/bolted/ssh_host_key") == key
    east.assert_nothing_is_lent()


def test_a_borrowed_node_is_judged_by_its_own_sites_baseline(enclave):
    doomed = enclave("physics", "doomed", "east.light6")
    faults.inject("light6", "firmware")
    try:
        doomed.run("create").failed("failed attestation")
        assert [(one["site"], one["node"]) for one in doomed.status["refused"]] == [("east", "light6")]
        assert east.states()["light6"] == "rejected"
    finally:
        faults.inject("light6", "none")
        play("provider-east", "node_recover").succeeded()


def test_the_lender_being_down_blocks_neither_status_nor_release_nor_the_way_home(wide):
    with east.service_stopped("isolation-east"):
        wide.run("status").failed("wide-2 on east.light5 is stale: site east is down")
        assert where(wide)["wide-1"] == ("lab", "light1", "trusted")
        wide.run("create", placement=["light1", "light2"], force_off="wide-2").failed("east.light5 was not handed back")
        assert where(wide)["wide-2"] == ("lab", "light2", "trusted")
        wide.run("release").failed("east.light5 was not handed back")
        assert set(observe.states().values()) == {"free"}
    assert east.states()["light5"] == "allocated"
    assert "east.light5: its TPM proves known firmware" in wide.run("release").succeeded().text
    east.assert_nothing_is_lent()


def test_the_home_service_being_down_does_not_keep_a_borrowed_node(wide):
    with east.service_stopped("isolation"):
        wide.run("status").failed("wide-1 on light1 is stale: site lab is down")
        assert where(wide)["wide-2"] == ("east", "light5", "trusted")
        wide.run("release", force_off="wide-1").failed("light1 was not handed back")
        assert east.states()["light5"] == "free"
    wide.run("release").succeeded()


def test_the_home_gateway_cuts_a_borrowed_node_off(enclave):
    eyes = enclave("physics", "eyes", "east.light5", watch=True)
    eyes.run("create").succeeded()
    cutoff.violate_light(eyes, 1)
    observe.eventually(lambda: east.states()["light5"] == "held", 120)
