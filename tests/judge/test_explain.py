"""A refusal names the first event that differs, and the same comparison shows what a new baseline changes."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.bolted.metal.plugins.module_utils.judge import eventlog, explain, judge
from ansible_collections.bolted.metal.plugins.module_utils.judge.policy import Baseline
from support import captured
from support.logs import APPLICATION, DRIVER, NO_ACTION, VARIABLE, VERSION, event, header, image, raw_event, variable
from support.node import Node, event_log, honest_boot, policy, sha256

NAME = "(no digest covers that name)"
NIC, RAID = (event(2, DRIVER, image((slot, 0)), b"ROM %d" % slot) for slot in (3, 4))
IMPLANT = event(2, DRIVER, image((3, 0)), b"implant")
FLASH, SECURE = event(0, VERSION, b"1.0"), event(7, VARIABLE, variable("SecureBoot", b"\1"))
BOARD = [FLASH, SECURE, NIC, RAID]
REST = {pcr: digests for pcr, digests in honest_boot().items() if pcr not in (0, 2, 7)}


def boot(events):
    """A node that measured these, and its log."""
    log = event_log(REST) + b"".join(events)
    return Node({0: [], 2: [], 7: []} | eventlog.measured(eventlog.parse(log))), log


def reason(events, shown=None, on_record=BOARD):
    (node, log), baseline = boot(events), boot(BOARD)[0].measured
    against = replace(policy(baseline), logs=(b"not a log", explain.excerpt(boot(on_record)[1])))
    verdict = judge(node.evidence(eventlog=log if shown is None else shown), against)
    assert verdict.passed is not bool(verdict.reason)
    return verdict.reason


def test_a_changed_option_rom_is_named_with_its_device_and_what_to_do():
    assert reason(BOARD) == ""
    assert reason([FLASH, SECURE, IMPLANT, RAID]) == (
        "PCR 2 (option ROMs and drivers) differs from the node's baseline: in PCR 2, event 1, option ROM of the device "
        f"at PCI 00:03.0 changed {NAME}. The provider must reflash, remove or put back that card or driver or, if the "
        "change was meant, run node_enrol and baseline_publish"
    )


@pytest.mark.parametrize(
    ("events", "said"),
    [
        ([FLASH, SECURE, RAID], f"PCR 2, event 1, option ROM of the device at PCI 00:03.0 is gone {NAME}."),
        ([FLASH, SECURE, NIC], "PCR 2, event 2, option ROM of the device at PCI 00:04.0 is gone"),
        ([FLASH, SECURE], "PCR 2, event 1, option ROM of the device at PCI 00:03.0 is gone"),
        (
            [FLASH, SECURE, NIC, event(2, DRIVER, image((2, 0), (0, 1), root=3), b"new"), RAID],
            "PCR 2, event 2, option ROM of the device at PCI path PciRoot(0x3)/Pci(0x2,0x0)/Pci(0x0,0x1) is new",
        ),
        (
            [event(0, VERSION, b"2.0"), SECURE, NIC, RAID],
            'PCR 0, event 1, text "1.0", logged as firmware version changed to text "2.0", logged as firmware version.',
        ),
        (
            [FLASH, event(7, VARIABLE, variable("SecureBoot", b"\0")), IMPLANT, RAID],  # first in time, not by number
            'PCR 7, event 1, UEFI variable "SecureBoot", whether Secure Boot is on changed. The provider must put back',
        ),
    ],
)
def test_the_first_difference(events, said):
    assert f"from the node's baseline: in {said}" in reason(events)


def test_words_that_were_not_measured_are_marked():
    liar = event(0, VERSION, b"1.1, a harmless update", b"implant")
    assert f'to firmware version "1.1, a harmless update" {NAME}' in reason([liar, SECURE, NIC, RAID])


@pytest.mark.parametrize("shown", [boot(BOARD)[1], boot([FLASH, SECURE, NIC])[1], b"", b"rubbish"])
def test_a_log_that_does_not_replay_to_the_quote_is_not_quoted(shown):
    said = reason([FLASH, SECURE, IMPLANT, RAID], shown)
    assert "its event log does not account for PCR 2, so no event can be named" in said


def test_a_stored_log_decides_nothing():
    bad = [FLASH, SECURE, IMPLANT, RAID]
    assert "the baseline's events are not on record" in reason(bad, on_record=bad)
    assert reason(BOARD, on_record=bad) == ""


def test_the_nearest_baseline_is_the_one_compared():
    far, near = boot([event(0, VERSION, b"0.9"), SECURE, RAID])[0], boot(BOARD)[0]
    node, log = boot([FLASH, SECURE, IMPLANT, RAID])
    assert judge(node.evidence(eventlog=log), policy(far.measured, near.measured)).reason.startswith("PCR 2 (")


def test_another_application_is_named():
    node, log = boot([*BOARD, event(4, APPLICATION, image((23, 0), file="\\EFI\\x.efi"), b"loader")])
    said = judge(node.evidence(eventlog=log), policy(node.measured)).reason
    assert f'event 5, boot application "\\EFI\\x.efi" from the device at PCI 00:17.0 {NAME}, with the digest' in said


def test_a_log_with_no_sha256_names_the_setting():
    log = header((4, 20)) + event(4, VERSION, b"x", banks=["sha1"])
    assert "choose the TCG 2 log format" in judge(Node().evidence(eventlog=log), policy()).reason


def compared(old, new):
    baselines = [
        Baseline({pcr: replayed.get(pcr, "0" * 64) for pcr in (0, 2, 7)})
        for replayed in (eventlog.replay(eventlog.parse(log)) for log in (old, new))
    ]
    return explain.comparison(baselines[:1], baselines[1], explain.Logs(map(explain.excerpt, (old, new))))


def test_a_comparison_lists_every_change():
    assert compared(boot(BOARD)[1], boot(BOARD)[1]) == []
    assert compared(boot(BOARD)[1], boot([FLASH, IMPLANT, RAID, event(2, DRIVER, image((5, 0)), b"new")])[1]) == [
        f"new PCR 2 (option ROMs and drivers): event 1, option ROM of the device at PCI 00:03.0 changed {NAME}",
        f"new PCR 2 (option ROMs and drivers): event 3, option ROM of the device at PCI 00:05.0 is new {NAME}",
        'new PCR 7 (Secure Boot state): event 1, UEFI variable "SecureBoot", whether Secure Boot is on is gone',
    ]


def test_which_of_two_cards_of_one_model_came_or_went():
    twin = event(2, DRIVER, image((9, 0)), b"ROM 3")
    for old, new, news in ((NIC + twin, twin, "is gone"), (twin, NIC + twin, "is new")):
        (line,) = compared(header() + old, header() + new)
        assert f"event 1, option ROM of the device at PCI 00:03.0 {news}" in line


def test_new_words_for_the_same_digest_hide_no_change():
    renamed = event(2, DRIVER, image((9, 0)), b"ROM 3")
    assert "event 2, option ROM of the device at PCI 00:04.0 is gone" in reason([FLASH, SECURE, renamed])


def test_a_long_comparison_says_that_it_is_cut():
    lines = compared(header() + FLASH, header() + FLASH * 5000)
    assert len(lines) == explain.MAX_LISTED + 1 and lines[-1].endswith("and more")


def test_a_change_of_locality_alone_is_named():
    started = raw_event(0, NO_ACTION, [], b"StartupLocality\0\3")
    assert compared(header() + started + FLASH, header() + FLASH) == [
        "new PCR 0 (firmware code): the TPM was started from locality 0, not 3"
    ]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(*[st.lists(st.sampled_from([NIC, RAID, IMPLANT]), max_size=6)] * 2)
def test_any_two_histories_that_differ_have_a_difference_to_name(old, new):
    assert bool(compared(header() + b"".join(old), header() + b"".join(new))) == (old != new)


def test_an_excerpt_of_each_real_log_replays_to_its_baseline():
    logs = [path.read_bytes() for path in captured("eventlogs").glob("*.bin") if path.name != "option-rom.bin"]
    assert len(logs) >= 8
    for log in logs:
        whole, part = (eventlog.replay(eventlog.parse(one)) for one in (log, explain.excerpt(log)))
        assert part == {pcr: whole[pcr] for pcr in (0, 1, 2, 3, 7)}


def test_one_changed_rom_in_a_real_servers_log():
    log = captured("eventlogs", "supermicro-ubuntu.bin").read_bytes()
    digest = eventlog.measured(eventlog.parse(log))[2][0]
    assert compared(log, log.replace(digest, sha256(b"implant"), 1)) == [
        "new PCR 2 (option ROMs and drivers): event 1, option ROM of the device at PCI path "
        f"PciRoot(0x1)/Pci(0x0,0x0)/Pci(0x0,0x0) changed {NAME}"
    ]
