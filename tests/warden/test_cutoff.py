"""A member is cut off by every measure at once, and stays so."""

import errno

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.certificates import new_authority
from warden.host import Refused

PARTS = ("exports", "firewall", "tunnels")
MEASURES = {*PARTS, "a-1", "a-3", "hold", "snapshot", "webhook"}
FULL = OSError(errno.ENOSPC, "No space left on device")


def todo(gateway):
    return gateway.cut_offs()["a-2"]["todo"]


def test_a_revoked_member_loses_everything_and_the_others_nothing(gateway, opened):
    gateway.condemn("a-2")
    gateway.until(lambda: gateway.done.keys() >= MEASURES and not todo(gateway))
    assert [gateway.done[part] for part in PARTS] == [["a-1", "a-3"]] * 3
    hold = {"nodes": ["n2"], "label": "a", "reason": f"revoked {gateway.serial('a-2')} at {int(gateway.now)}"}
    assert gateway.done["hold"] == {"body": hold, "token": "Bearer red-warden"}
    assert gateway.done["snapshot"] == ("disk.a-2", f"revoked-{int(gateway.now)}")
    assert gateway.done["webhook"]["token"] is None
    notice = {
        "format": 1, "id": gateway.serial("a-2"), "enclave": "a", "member": "a-2", "node": "n2",
        "trust": "revoked", "reason": "/tmp/x is not allowed", "time": gateway.now,
    }  # fmt: skip
    assert opened("revocation", gateway.done["webhook"]["body"]) == notice
    assert opened("revocation", gateway.warden.sentry.evidence(gateway.serial("a-2"))["signed"]) == notice


def test_an_unreachable_member_is_held_with_no_snapshot(gateway):
    gateway.condemn("a-2", "unreachable")
    gateway.until(lambda: not todo(gateway))
    assert "hold" in gateway.done and "snapshot" not in gateway.tries


@pytest.mark.parametrize("fault", [Refused("down"), "hangs"], ids=["fails", "hangs"])
@pytest.mark.parametrize("measure", sorted(MEASURES - {"a-3"}))
def test_each_measure_goes_ahead_without_another_which_is_then_made_good(gateway, measure, fault):
    gateway.faults[measure] = fault
    gateway.condemn("a-2")
    # A snapshot is taken only once the disk's export has been dealt with.
    waiting = {measure, "snapshot"} if (measure, fault) == ("exports", "hangs") else {measure}
    gateway.until(lambda: gateway.done.keys() >= MEASURES - waiting and gateway.tries[measure])
    assert not waiting & gateway.done.keys()
    gateway.faults.clear()
    gateway.until(lambda: gateway.round() or (gateway.done.keys() >= MEASURES and not todo(gateway)))


def test_a_restart_undoes_nothing_and_finishes_only_what_was_left(gateway):
    gateway.faults = dict.fromkeys(MEASURES - {"webhook"}, Refused("down"))
    gateway.condemn("a-2")
    gateway.until(lambda: todo(gateway) == ["hold", "snapshot"])
    gateway.kill()
    gateway.spool.clear_all_but(set(), float("inf"))
    gateway.faults.clear()
    gateway.start()
    gateway.round()
    gateway.until(lambda: gateway.done.keys() >= MEASURES and not todo(gateway))
    assert [gateway.done[part] for part in PARTS] == [["a-1", "a-3"]] * 3
    assert gateway.tries["webhook"] == 1


def test_a_cut_off_is_stored_before_any_measure_has_finished(gateway):
    gateway.faults = dict.fromkeys(MEASURES, "hangs")
    gateway.condemn("a-2")
    gateway.kill()
    gateway.start()
    assert todo(gateway) == ["hold", "snapshot", "webhook"]
    assert gateway.settings.state.stat().st_mode & 0o777 == 0o600


def test_a_state_that_cannot_be_written_still_cuts_off_outlasts_a_restart_and_is_named(gateway):
    stored = gateway.settings.state.read_bytes()
    gateway.settings.state.unlink()
    gateway.settings.state.mkdir()  # so that every write fails
    gateway.condemn("a-2")
    gateway.until(lambda: gateway.done.keys() >= MEASURES and not todo(gateway))
    gateway.kill()
    gateway.spool.clear_all_but(set(), float("inf"))
    gateway.start()
    gateway.round()
    assert [gateway.done[part] for part in PARTS] == [["a-1", "a-3"]] * 3
    assert gateway.warden.trouble("a")["others"] == [
        f"the gateway cannot write {gateway.settings.state}: Is a directory"
    ]
    with pytest.raises(OSError, match="Is a directory"):
        gateway.declare(webhook=None)
    gateway.settings.state.rmdir()
    gateway.round()
    assert gateway.warden.trouble("a")["others"] == []
    assert b"/tmp/x is not allowed" in gateway.settings.state.read_bytes() != stored


@pytest.mark.parametrize("error", [Refused("down"), FULL], ids=["refused", "full"])
def test_a_part_that_fails_keeps_no_later_one_from_its_round(gateway, error):
    gateway.faults["boot"] = error
    gateway.done.clear()
    gateway.round()
    assert "firewall" in gateway.done


@pytest.mark.parametrize("status", [500, 404, 302])
def test_a_webhook_is_sent_until_it_is_accepted_and_follows_no_redirect(gateway, opened, status):
    gateway.answers["webhook"] = status, {}
    gateway.condemn("a-2")
    gateway.until(lambda: gateway.tries["webhook"] >= 3)
    assert "webhook" in todo(gateway)
    gateway.answers.clear()
    gateway.until(lambda: not todo(gateway))
    assert opened("revocation", gateway.done["webhook"]["body"])["member"] == "a-2"
    assert gateway.tries["elsewhere"] == 0


def test_a_webhook_goes_only_to_a_server_that_its_ca_vouches_for(gateway, caplog):
    gateway.declare(webhook=gateway.webhook | {"ca": new_authority("other")["certificate"]})
    gateway.condemn("a-2")
    gateway.until(lambda: "CERTIFICATE_VERIFY_FAILED" in caplog.text or gateway.tries["webhook"])
    assert gateway.tries["webhook"] == 0
    gateway.declare(webhook=gateway.webhook)
    gateway.until(lambda: not todo(gateway))


def test_a_hold_is_tried_until_it_is_confirmed_or_the_node_is_no_longer_the_enclaves(gateway):
    gateway.answers["hold"] = 200, {"n2": {"code": "switch", "message": "switch sw did not confirm"}}
    gateway.condemn("a-2")
    gateway.until(lambda: gateway.tries["hold"] >= 3)
    assert "hold" in todo(gateway)
    gateway.answers["hold"] = 200, {"n2": {"code": "forbidden", "message": "the node does not have that label"}}
    gateway.until(lambda: not todo(gateway))


def test_a_controller_that_has_not_heard_is_told_and_brings_nobody_back(gateway):
    gateway.condemn("a-2")
    assert list(gateway.declare()["cut_offs"]) == [gateway.serial("a-2")]
    assert [gateway.done[part] for part in PARTS] == [["a-1", "a-3"]] * 3


def test_a_controller_cannot_retire_an_admission_ahead_of_its_verdict(gateway):
    gateway.spool.condemn(gateway.agent_id("a-2"), {"trust": "revoked", "reason": "", "time": gateway.now})
    gateway.enclave.members["a-2"].identity = None
    assert [cut["trust"] for cut in gateway.declare()["cut_offs"].values()] == ["revoked"]
