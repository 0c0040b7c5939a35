"""A node that has changed is believed again only when the provider says so, and tenants are shown the change."""

from harness import observe
from harness.measured import ALTERED_LIGHT_FIRMWARE
from harness.tenants import play

from emulator import faults


def test_a_new_baseline_is_explained_before_anyone_accepts_it(enclave):
    provider = observe.service("provider")
    old = provider.get("nodes/light1/enrolment").json()
    play("clinic", "node_accept", node_accept_nodes="light1").succeeded()
    try:
        faults.inject("light1", "firmware")  # here it stands for the vendor's new release
        assert "name it in node_enrol_nodes" in play("provider", "node_enrol").succeeded().text
        assert "No new baseline" in play("provider", "baseline_publish", baseline_publish_preview=True).succeeded().text
        assert "No node" not in play("provider", "node_enrol", node_enrol_nodes="light1").succeeded().text
        shown = play("provider", "baseline_publish", baseline_publish_preview=True).succeeded()
        assert ALTERED_LIGHT_FIRMWARE in shown.text and "No new baseline" not in shown.text
        assert provider.get("nodes/light1/enrolment").json()["baselines"] == old["baselines"]

        play("provider", "baseline_publish").succeeded()
        shown = play("clinic", "node_accept", node_accept_nodes="light1", node_accept_preview=True).succeeded()
        assert ALTERED_LIGHT_FIRMWARE in shown.text and shown.changed == 0
    finally:
        provider.put("nodes/light1/enrolment", json=old).raise_for_status()


def test_a_swapped_tpm_is_not_enrolled_unless_the_provider_says_so(enclave):
    before = observe.service("provider").get("nodes").json()["light1"]
    faults.inject("light1", "tpm")
    play("provider", "node_enrol", node_enrol_nodes="light1").failed("if it was replaced, set node_enrol_new_tpm")
    assert observe.service("provider").get("nodes").json()["light1"] == before
    for fault, same in (("tpm", False), ("none", True)):
        faults.inject("light1", fault)
        play("provider", "node_enrol", node_enrol_nodes="light1", node_enrol_new_tpm=True).succeeded()
        assert (observe.service("provider").get("nodes").json()["light1"] == before) is same
