"""Whatever stops a run, nothing leaks and the next run converges. tests/lifecycle stops runs at every other point."""

import time

import pytest
from harness import observe
from harness.observe import eventually, gateway, host
from harness.tenants import at_the_gate, finish, read_until

from emulator import faults


def kill_at(process, line):
    with process:
        read_until(process, line)
        process.kill()


def converged(enclave):
    enclave.run("create").succeeded()
    assert {trust for _, trust in enclave.placed.values()} == {"trusted"}
    observe.assert_only(enclave)
    assert observe.disks("physics") == list(enclave.placed)


def test_a_create_and_a_release_that_are_killed(enclave):
    victim = enclave("physics", "victim", "light1", "light2", nodes=1, disk_size="1G")
    kill_at(victim.start("create"), "holds the keys")
    converged(victim)
    kill_at(victim.start("release"), "its firmware answers")
    victim.run("release").succeeded()
    assert (observe.states()["light1"], observe.disks("physics")) == ("free", ["victim-1"])
    observe.assert_only()


def restart(machine, units):
    return lambda: host(machine).check_output(f"systemctl kill --signal=KILL {units}")


@pytest.mark.parametrize(
    ("line", "blow"),
    [
        pytest.param("5. Move", restart("isolation", "bolted-isolation"), id="isolation"),
        pytest.param("2. Power on", restart("gateway-physics", "bolted-registrar"), id="registrar"),
        pytest.param("second half", restart("gateway-physics", "bolted-verifier"), id="verifier"),
        pytest.param("5. Move", restart("gateway-physics", "'bolted-disk@*' bolted-warden"), id="tgt-and-warden"),
        pytest.param("4. Deliver", lambda: observe.reboot("gateway-physics"), id="gateway"),
    ],
)
def test_a_part_that_fails_in_mid_run(enclave, line, blow):
    victim = enclave("physics", "victim", "light1", disk_size="1G")
    process = victim.start("create")
    read_until(process, line)
    blow()
    assert "Traceback" not in finish(process).output
    assert observe.states()["light1"] != "rejected"
    eventually(lambda: gateway("physics").socket("tcp://0.0.0.0:80").is_listening)
    converged(victim)


def test_a_port_that_forwards_after_70_seconds_follows_in_a_later_wave(enclave):
    victim = enclave("physics", "victim", "light1", "light2")
    block = "table netdev slow { chain out { type filter hook egress device eth0 priority 0; policy drop; }; }"
    assert observe.in_namespace("light1", "nft", block).returncode == 0
    process = victim.start("create")
    try:
        read_until(process, "2. Power on")
        forwards = time.monotonic() + 70
        assert "light1: its firmware answers" not in read_until(process, "victim-2: SSH answers")
        time.sleep(max(0, forwards - time.monotonic()))
    finally:
        observe.in_namespace("light1", "nft", "delete table netdev slow")
    finish(process).succeeded()
    assert victim.placed == {"victim-1": ("light1", "trusted"), "victim-2": ("light2", "trusted")}


def test_a_node_that_stays_on_is_not_freed(enclave):
    service = observe.service("physics")

    def move(kind):
        return service.post("moves", json={"nodes": {"light1": {"move": kind}}}).json()["errors"]

    assert move("take") == {}
    service.post("power", json={"nodes": ["light1"]})
    faults.inject("light1", "jammed")
    assert "the power is still on" in move("release")["light1"]["message"]
    assert observe.states()["light1"] == "held" and "light1" not in observe.vlans()
    faults.inject("light1", "none")
    assert move("release") == {}


def test_an_abandoned_airlock_times_out(enclave):
    victim = enclave("physics", "victim", "light1", "light2", nodes=1)
    with at_the_gate(victim), observe.site_setting(lambda site: site.update(airlock_timeout=1)):
        eventually(lambda: observe.states()["light1"] == "rejected")
        eventually(lambda: "light1" not in observe.vlans())
    converged(victim)


def test_two_projects_race_for_the_last_node(enclave):
    rivals = [enclave(project, "rival", "light1") for project in ("physics", "genomics")]
    results = [finish(process) for process in [rival.start("create") for rival in rivals]]
    assert sorted(result.code == 0 for result in results) == [False, True]
    (winner,) = (rival for rival, result in zip(rivals, results, strict=True) if result.code == 0)
    observe.assert_only(winner, project=winner.project)


def test_a_node_that_cannot_be_scrubbed_goes_to_the_provider(enclave):
    victim = enclave("physics", "victim", "light1")
    victim.run("create").succeeded()
    faults.inject("light1", "cmdline")
    victim.run("release").failed("Its memory is not proven clean")
    assert observe.states()["light1"] == "rejected"


def test_status_is_stale_and_fails_while_the_gateway_is_out_of_reach(enclave):
    victim = enclave("physics", "victim", "light1")
    victim.run("create").succeeded()
    observe.in_namespace("gateway-physics", "nft", "insert rule inet bolted input tcp dport 22 reject with tcp reset")
    try:
        victim.run("status").failed("victim-1 on light1 is stale")
    finally:
        rules = observe.in_namespace("gateway-physics", "nft", "--handle", "list chain inet bolted input").stdout
        handle = next(rule.split()[-1] for rule in rules.splitlines() if "reject" in rule)
        observe.in_namespace("gateway-physics", "nft", f"delete rule inet bolted input handle {handle}")
    assert victim.run("create").succeeded().changed == 0
