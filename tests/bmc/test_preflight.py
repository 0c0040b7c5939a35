"""The preflight, on the documents of real BMCs."""

import json
import sqlite3
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.provider import redaction
from ansible_collections.bolted.metal.plugins.module_utils.site import makes, preflight
from emulator.redfish_quirks import QUIRKS
from isolation import survey
from isolation.bmc import set_power
from preflight import __main__ as program
from support import CHECKOUT

ROWS = {
    "dell": ["Dell Inc. PowerEdge R750", "1.8.2", "UEFI", "TPM2_0, Enabled"],
    "hpe": ["HPE ProLiant DL385 Gen10 Plus v2", "A42 v2.60 (08/11/2022)", "UEFI", "TPM2_0, Enabled"],
    "supermicro": ["Supermicro SYS-821GE-TNHR", "1.4", "UEFI", "not reported"],
}
# What each server, as it was captured, has to change before it boots by PXE and has its console recorded.
CHANGES = {
    "dell": {"bios": {"PxeDev1EnDis": "Enabled", "PxeDev1Interface": "NIC.Slot.5-1"}},
    "hpe": {"ipmi": True},
    "supermicro": {},
}


def ask(bmc, changes=None, projects=None):
    site = SimpleNamespace(nodes={"n1": bmc.node})
    return program.preflight(site, {"n1": changes} if changes else {}, projects or {})["n1"]


def faults(bmc, is_signed=False):
    return [one for one in preflight.check(ask(bmc), is_signed) if one.is_fault]


def texts(bmc, is_signed=False):
    return [one.text for one in faults(bmc, is_signed)]


@pytest.mark.parametrize("quirk", ["", *QUIRKS])
@pytest.mark.parametrize("vendor", ROWS)
def test_it_names_what_a_real_server_must_change_and_changes_nothing(serve, vendor, quirk):
    bmc, _ = serve(vendor, quirk, console_port=623)
    found = ask(bmc)
    findings = preflight.check(found, is_signed=False)
    assert preflight.rows({"n1": found}, {"n1": findings})[1][1:5] == ROWS[vendor]
    assert {request.split()[0] for request in bmc.requests} == {"GET"}
    if quirk == "no-licence":
        assert any("BIOS settings could not be checked" in one.text and "DCMS" in one.text for one in findings)
    else:
        assert preflight.changes(findings) == CHANGES[vendor]


@pytest.mark.parametrize("vendor", ROWS)
def test_what_it_sets_leaves_nothing_to_change(serve, vendor):
    bmc, controller = serve(vendor, console_port=623)
    bmc.documents[bmc.system["SecureBoot"]["@odata.id"].lower().rstrip("/")]["SecureBootEnable"] = True
    assert any("Secure Boot is on" in one for one in texts(bmc))
    assert not any("Secure Boot" in one for one in texts(bmc, is_signed=True))
    ask(bmc, preflight.changes(faults(bmc)))
    assert texts(bmc) == []
    set_power(controller, True)
    assert (texts(bmc), bmc.stored()["pending"]) == ([], {})


def test_a_rented_node_is_not_changed(serve, tmp_path):
    with sqlite3.connect(tmp_path / "db") as db:
        db.executescript("CREATE TABLE nodes (name, project); INSERT INTO nodes VALUES ('n1', 'physics'), ('n2', NULL)")
    bmc, _ = serve("dell")
    found = ask(bmc, {"bios": {"TpmSecurity": "Off"}}, program.rented(tmp_path / "db"))
    assert (found["unchanged"], bmc.stored()["pending"]) == ("physics has it, so nothing was changed", {})


@pytest.mark.parametrize(
    ("vendor", "setting", "wrong", "advice"),
    [
        ("dell", "Tpm2Algorithm", "SHA1", "for the TPM, set Tpm2Algorithm from SHA1 to SHA256"),
        ("dell", "Tpm2Hierarchy", "Disabled", "for the TPM, set Tpm2Hierarchy from Disabled to Enabled"),
        ("dell", "BootMode", "Bios", "for the boot mode, set BootMode from Bios to Uefi"),
        ("hpe", "TpmActivePcrs", "Sha1", "for the TPM, set TpmActivePcrs from Sha1 to Sha256"),
        ("hpe", "TpmType", "Tpm12", "TpmType is Tpm12: fit a TPM 2.0, or set TpmModeSwitchOperation to Tpm20"),
        (
            "supermicro",
            "SHA256PCRBank_0065",
            "Disabled",
            "for the TPM, set SHA256PCRBank_0065 from Disabled to Enabled",
        ),
    ],
)
def test_a_wrong_setting_is_named_in_the_bmcs_own_terms(serve, vendor, setting, wrong, advice):
    bmc, _ = serve(vendor)
    assert setting in bmc.stored()["bios"] and advice not in texts(bmc)
    bmc.set(**{setting: wrong})
    assert advice in texts(bmc)


def test_lenovos_settings_and_their_spelling(serve):
    bmc, _ = serve()
    bmc.system["Manufacturer"] = "Lenovo"
    bmc.store(bios={"TrustedComputingGroup_TPMDevice": "Disable", "NetworkStackSettings_NetworkStack": "Enable"})
    assert preflight.changes(faults(bmc)) == {"bios": {"TrustedComputingGroup_TPMDevice": "Enable"}}


def test_the_cabled_nic_must_be_one_that_boots(serve):
    assert texts(serve("dell", boot="http")[0]) == []
    other = faults(serve("dell", boot="http", mac="70:b5:e8:f0:52:dc")[0])
    assert preflight.changes(other) == {"bios": {"HttpDev2EnDis": "Enabled"}}
    next_port = faults(serve("hpe", mac="50:7c:6f:11:f2:a7")[0])
    assert preflight.changes(next_port) == {"bios": {"Slot10NicBoot2": "NetworkBoot"}}
    assert any("no boot option for PXE" in one for one in texts(serve("supermicro", mac="02:00:00:00:00:01")[0]))


def test_a_make_that_has_no_table_is_checked_by_the_standard(serve):
    bmc, _ = serve()
    assert texts(bmc) == []
    bmc.system["Boot"]["BootSourceOverrideMode"], bmc.system["TrustedModules"][0]["InterfaceType"] = "Legacy", "TPM1_2"
    bmc.store(accounts=["bolted", "root"])
    assert texts(bmc) == [
        "set the boot mode to UEFI",
        "fit a TPM 2.0, or switch this one to 2.0",
        "remove these BMC accounts, or list them in bmc.known_accounts: root",
    ]


@pytest.mark.parametrize("vendor", ROWS)
def test_a_reports_answers_have_no_address_and_replay_to_the_same_changes(serve, vendor):
    bmc, controller = serve(vendor, console_port=623)
    found = survey.describe(controller, bmc.node, whole=True)
    private = {word for word in redaction.private_words(found["answers"]) if len(word) > 6}
    redactor = redaction.Redactor(b"secret", private)
    answers, mac = redactor.document(found["answers"]), bmc.node.nics[0].mac
    known = [bmc.system["SerialNumber"], bmc.system["UUID"], mac, mac.replace(":", "")]
    assert [word for word in known if word.lower() in json.dumps(answers).lower()] == []
    replayed, _ = serve(served=list(answers.values()), mac=redactor.text(mac), console_port=623)
    assert preflight.changes(faults(replayed)) == CHANGES[vendor]


def test_the_manual_has_each_makes_settings():
    manual = (CHECKOUT / "docs/servers.md").read_text()
    for make, needs in makes.NEEDS.items():
        section = manual.partition(f"### {make}\n")[2].partition("\n#")[0].splitlines()
        for need in needs:
            assert any(f"`{need.setting}`" in row and f"`{need.value}`" in row for row in section), (make, need)
