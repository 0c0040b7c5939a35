"""Trust rules 3 and 4: each check passes an honest node, and names what a dishonest one did."""

from dataclasses import replace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.judge import judge
from ansible_collections.bolted.metal.plugins.module_utils.judge.policy import Baseline
from support.node import CALLING, CLAIM, LINUXBOOT, RESTRICTED, Node, handoff, honest_boot, policy, sha256, value


def refusal(node, against=None, **changes):
    verdict = judge(node.evidence(**changes), against or policy())
    assert not verdict.passed
    assert verdict.pcrs == {}
    return verdict.reason


def booted(pcr, digests):
    return honest_boot() | {pcr: digests}


def test_an_honest_node_passes():
    verdict = judge(Node(resets=7).evidence(), policy())
    assert (verdict.passed, verdict.reason, verdict.resets) == (True, "", 7)
    assert verdict.pcrs == {pcr: value(digests).hex() for pcr, digests in honest_boot().items()}


def test_another_tpm():
    assert refusal(Node(), ek=b"other") == "its TPM is not the one that was enrolled: the endorsement key differs"


@pytest.mark.parametrize("changes", [{"activated": b"guess!"}, {"activated": b"", "secret": b""}])
def test_a_key_that_is_not_in_the_enrolled_tpm(changes):
    assert "credential activation failed" in refusal(Node(), **changes)


@pytest.mark.parametrize(
    ("name", "bit"), [("restricted", 16), ("fixedTPM", 1), ("fixedParent", 4), ("sensitiveDataOrigin", 5)]
)
def test_a_key_that_could_sign_anything(name, bit):
    assert refusal(Node(attributes=RESTRICTED & ~(1 << bit))).startswith(f"the attestation key is not {name},")


def test_a_quote_by_another_key():
    assert refusal(Node(), quote=Node().quote(b"nonce")) == "the quote is not signed by the node's attestation key"


def test_signed_bytes_that_the_tpm_did_not_state():
    assert refusal(Node(magic=0)) == "the quote is not the TPM's own statement"


def test_a_replayed_quote():
    node = Node()
    assert "may be a replay" in refusal(node, quote=node.quote(b"yesterday"))


def test_relabelled_pcrs():
    assert "reports its values as those of others" in refusal(Node(signed_pcrs=[5, 6, 8, 10, 11, 12, 13, 14, 23]))


def test_reported_values_that_were_not_signed():
    assert (
        refusal(Node(signed_values=[bytes(32)] * 9)) == "the reported PCR values are not the ones that the TPM signed"
    )


@pytest.mark.parametrize("measured", [booted(5, []), {pcr: d for pcr, d in honest_boot().items() if pcr != 15}])
def test_a_quote_of_more_or_fewer_pcrs(measured):
    assert refusal(Node(measured)).startswith("the quote covers PCRs")


def test_a_transport_key_that_the_quote_does_not_bind():
    assert refusal(Node(), transport_key="a relay's key") == "PCR 16 does not bind the transport key"


@pytest.mark.parametrize("pcr", [0, 1, 2, 3, 7])
def test_the_differing_pcr_is_named(pcr):
    reason = refusal(Node(booted(pcr, [sha256(b"implant")])))
    assert reason.startswith(f"PCR {pcr} (") and ") differs from the node's baseline: " in reason


def test_baselines_match_whole_and_cannot_be_mixed():
    new = booted(0, [sha256(b"new firmware")]) | {2: [sha256(b"new ROM")]}
    both = policy(honest_boot(), new)
    assert judge(Node().evidence(), both).passed and judge(Node(new).evidence(), both).passed
    assert "differs from the node's baseline" in refusal(Node(booted(0, new[0])), both)


@pytest.mark.parametrize(
    "digests",
    [
        [sha256(b"a loader that ran first"), *honest_boot()[4]],
        [*honest_boot()[4], sha256(b"one that ran after")],
        [CALLING, sha256(b"another image"), sha256(b"kernel")],
        [CALLING],
        [sha256(b"BOOT ATTEMPTS OMITTED"), sha256(b"a loader"), *honest_boot()[4]],
    ],
)
def test_another_application_whatever_the_log_calls_it(digests):
    reason = refusal(Node(booted(4, digests)))
    assert reason.startswith("PCR 4 shows a boot application other than the expected LinuxBoot image: ")


def test_a_log_that_hides_an_application():
    node = Node(booted(4, [sha256(b"loader"), *honest_boot()[4]]), logged=honest_boot())
    assert refusal(node) == "the event log does not account for PCR 4"


def test_a_boot_option_that_failed_first_is_honest():
    failed = [CALLING, sha256(b"Returning from EFI Application from Boot Option")]
    assert judge(Node(booted(4, failed + honest_boot()[4])).evidence(), policy()).passed


def test_under_secure_boot_the_kernel_is_not_measured_and_an_option_rom_may_load_the_image_twice():
    *opening, image, kernel = honest_boot()[4]
    for digests in ([image], [image, image], [image, image, kernel]):
        assert judge(Node(booted(4, opening + digests)).evidence(), policy()).passed
    assert "other than the expected LinuxBoot image" in refusal(Node(booted(4, [*opening, kernel])))


def test_the_flash_image_counts_only_whole_and_if_the_policy_has_it():
    flash = replace(LINUXBOOT, applications=(sha256(b"trimmed").hex(),), initrd=sha256(b"small").hex())
    both = replace(policy(), linuxboot=replace(LINUXBOOT, flash=flash))
    mixed = booted(4, [CALLING, sha256(b"trimmed")])
    flashed = Node(mixed | {9: flash.kernel_events()})
    assert judge(flashed.evidence(), both).passed and judge(Node().evidence(), both).passed
    assert [judge(one.evidence(), both).from_flash for one in (flashed, Node())] == [True, False]
    assert refusal(flashed).startswith("PCR 4 ")
    assert refusal(Node(mixed), both).startswith("PCR 9 ")


def test_another_command_line_or_initrd():
    cmdline, initrd = honest_boot()[9]
    opening = "PCR 9 shows that LinuxBoot ran with another"
    assert refusal(Node(booted(9, [sha256(b"x"), initrd]))).startswith(f"{opening} command line. ")
    assert refusal(Node(booted(9, [cmdline, sha256(b"x")]))).startswith(f"{opening} initrd. ")
    assert refusal(Node(booted(9, [sha256(b"x"), initrd]), logged=honest_boot())).startswith("PCR 9")


@pytest.mark.parametrize(
    "digests",
    [
        [],
        [handoff(b"claim", b"somebody else's")],
        [handoff(b"claim", CLAIM), handoff(b"launch", b"mine")],
        [handoff(b"claim", b"theirs"), handoff(b"launch", b"theirs"), handoff(b"claim", CLAIM)],
    ],
)
def test_a_previous_tenants_system_on_good_firmware(digests):
    assert refusal(Node(booted(15, digests))).startswith("PCR 15 (hand-off)")


@pytest.mark.parametrize(
    ("missing", "part"),
    [
        ({"ek": b""}, "endorsement key"),
        ({"baselines": ()}, "baseline"),
        ({"baselines": (Baseline({0: "00"}),)}, "baseline"),
        ({"linuxboot": replace(LINUXBOOT, applications=())}, "boot image"),
        ({"linuxboot": replace(LINUXBOOT, cmdline="")}, "command line and initrd"),
        ({"claim": b""}, "claim"),
    ],
)
def test_an_incomplete_policy_is_a_usage_error(missing, part):
    with pytest.raises(BoltedError, match=f"^the policy is incomplete: it has no {part}$"):
        replace(policy(), **missing)


def test_a_board_that_says_it_omits_its_boot_attempts_passes_with_our_image():
    assert judge(Node(booted(4, [sha256(b"BOOT ATTEMPTS OMITTED"), *honest_boot()[4]])).evidence(), policy()).passed


def test_a_boards_own_application_may_run_only_before_ours():
    own, (plain,) = sha256(b"the board's own"), policy().baselines
    fitting = replace(policy(), baselines=(replace(plain, applications=(own.hex(),)),))
    assert judge(Node(booted(4, [own, own, *honest_boot()[4]])).evidence(), fitting).applications == (own.hex(),) * 2
    assert judge(Node().evidence(), fitting).passed
    assert own.hex() in refusal(Node(booted(4, [*honest_boot()[4], own])), fitting)
    assert "a part of the image is missing" in refusal(Node(booted(4, [own])), fitting)
