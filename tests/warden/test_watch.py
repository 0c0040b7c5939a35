"""Who is cut off for silence, and whose silence is not their own."""

import pytest

from warden.host import Refused
from warden.watch.watcher import INVALID_QUOTE

EVERYONE = ("a-1", "a-2", "a-3")


def watch(gateway, seconds, answering=EVERYONE, asked=EVERYONE, step=5):
    """Let time pass, and return the members that are then cut off, each with its trust."""
    for _ in range(seconds // step):
        gateway.now += step
        for name in asked:
            gateway.pulse(name, "asked")
            if name in answering:
                gateway.pulse(name, "heard")
        gateway.round()
        gateway.round()  # which acts on the first one's look at a silent member
    return {name: cut["trust"] for name, cut in gateway.cut_offs().items()}


def blind(gateway):
    return gateway.warden.sentry.watching("a")["a-1"]["blind"]


def test_silence_past_the_grace_is_unreachable(gateway):
    watch(gateway, 5)
    assert watch(gateway, 60, ["a-1"]) == {}
    assert watch(gateway, 5, ["a-1", "a-3"]) == {"a-2": "unreachable"}
    assert gateway.cut_offs()["a-2"]["reason"] == "it gave no quote for 60 s"
    assert blind(gateway) == ""


def test_a_member_has_longer_for_its_first_quote(gateway):
    gateway.round()
    assert watch(gateway, 300, ["a-1", "a-3"], step=10) == {}
    assert watch(gateway, 5, ["a-1", "a-3"]) == {"a-2": "unreachable"}


def test_a_dead_verifier_cuts_nobody_off_and_the_grace_starts_anew_after_it(gateway):
    watch(gateway, 5)
    gateway.faults["verifier"] = Refused("Keylime's verifier does not answer")
    assert watch(gateway, 100, asked=[]) == {}
    assert blind(gateway) == "Keylime's verifier does not answer"
    assert gateway.warden.sentry.watching("a")["a-1"]["silence"] == 100
    gateway.faults.clear()
    assert watch(gateway, 55, ["a-1", "a-3"]) == {}
    assert watch(gateway, 15, ["a-1", "a-3"]) == {"a-2": "unreachable"}


@pytest.mark.parametrize("stall", [15, 25])
def test_a_verifier_that_stalls_for_longer_than_a_short_grace_cuts_nobody_off(gateway, stall):
    gateway.declare(watch=gateway.enclave.watch.model_dump() | {"grace": 10})
    watch(gateway, 5)
    assert watch(gateway, stall, asked=[]) == {}
    assert watch(gateway, 1, [], step=1) == {}  # The requests that were under way time out as it wakes.
    assert watch(gateway, 15, ["a-1", "a-3"]) == {"a-2": "unreachable"}


@pytest.mark.parametrize("part", ["ports", "tunnels", "firewall"])
def test_the_gateways_own_trouble_cuts_nobody_off_and_the_grace_starts_anew_after_it(gateway, part):
    watch(gateway, 5)
    gateway.faults[part] = Refused(f"{part} failed")
    assert watch(gateway, 100, [], step=10) == {}
    assert blind(gateway) == f"{part} failed"
    gateway.faults.clear()
    assert watch(gateway, 60, ["a-1", "a-3"], step=10) == {}
    assert watch(gateway, 5, ["a-1", "a-3"]) == {"a-2": "unreachable"}


def test_a_missing_allowlist_cuts_nobody_off(gateway):
    watch(gateway, 5)
    assert not gateway.declare()["lacks_allowlist"]
    gateway.spool.allowlist(gateway.enclave.watch.allowlist).unlink()
    assert watch(gateway, 100, []) == {}
    assert "lacks the enclave's allowlist" in blind(gateway)
    assert gateway.declare()["lacks_allowlist"]


def test_the_time_that_the_warden_was_down_is_not_a_members_silence(gateway):
    watch(gateway, 5)
    gateway.kill()
    gateway.now += 1000
    gateway.start()
    assert watch(gateway, 65, ["a-1", "a-3"]) == {}
    assert watch(gateway, 5, ["a-1", "a-3"]) == {"a-2": "unreachable"}


def test_an_agent_that_the_verifier_has_stopped_asking_is_given_to_it_again(gateway):
    watch(gateway, 5)
    assert watch(gateway, 30, asked=["a-2", "a-3"]) == {}
    assert blind(gateway) == "Keylime's verifier has stopped asking"
    assert [gateway.tries[gateway.agent_id(name)] for name in EVERYONE] == [2, 1, 1]


@pytest.mark.parametrize("trust", ["revoked", "unreachable"])
def test_a_failure_that_only_keylime_recorded_still_cuts_off(gateway, trust):
    watch(gateway, 5)
    failure = {"operational_state": INVALID_QUOTE, "last_event_id": f"quote_validation.bolted_{trust}"}
    gateway.records[gateway.agent_id("a-2")] |= failure
    assert watch(gateway, 30, asked=["a-1", "a-3"]) == {"a-2": trust}


def test_bad_evidence_is_acted_on_despite_the_gateways_own_trouble(gateway):
    gateway.faults["tunnels"] = Refused("tunnels failed")
    gateway.spool.condemn(gateway.agent_id("a-2"), {"trust": "revoked", "reason": "", "time": gateway.now})
    assert watch(gateway, 5) == {"a-2": "revoked"}


@pytest.mark.parametrize("change", [{"allowlist": "b" * 64}, {"enforce": False}, {"interval": 1}])
def test_another_policy_has_each_list_judged_afresh(gateway, change):
    gateway.round()
    gateway.declare(watch=gateway.enclave.watch.model_dump() | {"grace": 90})
    gateway.round()
    assert len(gateway.records) == 3
    gateway.declare(watch=gateway.enclave.watch.model_dump() | change)
    gateway.round()
    assert len(gateway.records) == 6
