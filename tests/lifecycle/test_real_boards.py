"""Enrolment and the gate, on the event logs of real boards and on the ways in which honest boards vary."""

import itertools
import json

import pytest

from lifecycle import observe
from lifecycle.tenants import Enclave, ask_service, failed, succeeded
from simulation.fakes.node import plain_board
from support import boards, captured, logs
from support.boards import OURS, STRANGER, boot_entries, disk, entry, file, network

PXE, SSD, LOADER = entry("PXE IPv4", network()), entry("SSD", disk()), entry("debian", disk() + file("\\grub.efi"))
PLAIN = [one for one in plain_board() if one.digest not in {ours.digest for ours in OURS}]


def fit(site, events):
    site.site.servers["n1"].board = lambda: events


def enrol(site, **variables):
    return site.run("provider", "node_enrol", node_enrol_nodes=["n1"], **variables)


def publish(site):
    return succeeded(site.run("provider", "baseline_publish", baseline_publish_nodes=["n1"]))


def enrolment(site):
    return ask_service(site, "provider", "GET", "nodes/n1/enrolment")


def assert_admitted(site):
    user = Enclave(site, "user", "n1")
    succeeded(user.run("create"))
    assert user.system().server.name == "n1"
    succeeded(user.run("release"))
    assert observe.states(site)["n1"] == "free"


def assert_refused(site, why):
    failed(Enclave(site, "user", "n1").run("create"), why)
    assert (observe.states(site)["n1"], site.site.systems()) == ("rejected", [])


def test_every_captured_log_with_the_bank_is_listed():
    found = captured("eventlogs").glob("*.bin")
    assert sorted(one.stem for one in found if b"Spec ID Event03" in one.read_bytes()[:64]) == [*boards.CAPTURED]


@pytest.mark.parametrize("board", boards.CAPTURED)
def test_a_real_board_is_enrolled_and_admitted_and_no_stranger_is(site, board):
    firmware = boards.firmware(board)
    fit(site, firmware + OURS)
    succeeded(enrol(site))
    publish(site)
    (baseline,) = enrolment(site)["baselines"]
    assert len(baseline.get("applications", [])) == (board == "dell-server")
    assert_admitted(site)
    for strange in ([STRANGER, *OURS], [STRANGER, *OURS[1:]], [STRANGER, *OURS[2:]]):
        fit(site, firmware + strange)
        assert_refused(site, STRANGER.digest.hex())
        fit(site, firmware + OURS)
        succeeded(site.run("provider", "node_recover"))


def test_a_boards_own_application_is_shown_and_is_known_by_digest_alone(site):
    firmware = boards.firmware("dell-server")
    (own,) = (one for one in firmware if (one.pcr, one.kind) == (4, logs.APPLICATION))
    fit(site, firmware + OURS)
    succeeded(enrol(site))
    for said in (publish(site).said, succeeded(site.run("cat", "node_accept", node_accept_nodes=["n1"])).said):
        assert own.digest.hex() in said and "System_Services.efi" in said
    fit(site, [one._replace(digest=STRANGER.digest) if one is own else one for one in firmware] + OURS)
    assert_refused(site, STRANGER.digest.hex())


def test_a_boot_loader_is_learnt_only_if_the_provider_names_it(site):
    before = enrolment(site)
    fit(site, [*PLAIN, STRANGER, *OURS])
    failed(enrol(site), f"add {STRANGER.digest.hex()} to node_enrol_applications")
    assert enrolment(site) == before
    succeeded(enrol(site, node_enrol_applications=STRANGER.digest.hex()))
    publish(site)
    assert_admitted(site)


@pytest.mark.parametrize("pcr", [2, 4])
def test_an_early_program_from_a_disks_partition_is_not_learnt(site, pcr):
    partition = bytes([4, 1, 42, 0]) + bytes(38) + file("\\early.efi") + boards.END
    early = logs.logged(pcr, logs.DRIVER, bytes(24) + len(partition).to_bytes(8, "little") + partition, b"early")
    fit(site, [early, *PLAIN, *OURS])
    failed(enrol(site), "may be a boot loader or a leftover system")


@pytest.mark.parametrize(
    ("later", "why"),
    [
        ([PXE, SSD], ""),
        ([PXE, entry("Another name", disk()), LOADER], ""),
        ([PXE, SSD, LOADER, entry("A new disk", disk(1))], ""),
        ([PXE, SSD, entry("debian", disk() + file("\\evil.efi"))], "is new, and names a program"),
        ([SSD, PXE, LOADER], "no longer leads"),
        ([entry("PXE IPv4", network(2)), SSD, LOADER], "is gone, changed"),
    ],
)
def test_boot_entries_may_change_as_disks_come_and_go(site, later, why):
    fit(site, [*boot_entries(PXE, SSD, LOADER), *PLAIN, *OURS])
    succeeded(enrol(site))
    publish(site)
    fit(site, [*boot_entries(*later), *PLAIN, *OURS])
    assert_refused(site, why) if why else assert_admitted(site)


def counting(site, kind):
    boots = itertools.count()
    site.site.servers["n1"].board = lambda: [logs.logged(1, kind, b"table", b"%d" % next(boots)), *PLAIN, *OURS]


def test_a_hardware_table_that_differs_at_each_boot_is_allowed_for_and_no_other_event(site):
    counting(site, boards.TABLES)
    succeeded(enrol(site))
    publish(site)
    assert enrolment(site)["baselines"][0]["varies"] == [1]
    assert_admitted(site)
    fit(site, [logs.logged(1, boards.TABLES, b"table"), *PLAIN, logs.logged(1, boards.TABLES, b"more"), *OURS])
    assert_refused(site, "PCR 1")


def test_a_setting_that_differs_at_each_boot_fails_the_enrolment(site):
    counting(site, logs.VARIABLE)
    failed(enrol(site), "it measures differently at each boot")
    assert enrolment(site)["candidate"] is None


def test_a_tenants_policy_must_name_the_boards_application(site):
    fit(site, boards.firmware("dell-server") + OURS)
    succeeded(enrol(site))
    publish(site)
    (whole,) = enrolment(site)["baselines"]
    baseline = {key: whole[key] for key in "0237"}
    policy = {
        "baselines": [baseline],
        "linuxboot": json.loads((site.site.firmware / "firmware.json").read_text())["linuxboot"],
    }
    failed(Enclave(site, "strict", "n1", policy=policy).run("create"), "not among your baseline's applications")
    assert site.site.systems() == []
    baseline["applications"] = whole["applications"]
    succeeded(Enclave(site, "content", "n1", policy=policy).run("create"))
