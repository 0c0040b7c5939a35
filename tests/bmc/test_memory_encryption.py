"""Enrolment switches memory encryption on by each make's own setting."""

from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Refusal
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.provider import bios_encryption
from emulator.redfish_documents import BIOS
from isolation import survey


def encrypt_memory(serve, vendor, bios, wanted):
    """Return what the BMC was told to change."""
    bmc, controller = serve(vendor)
    bmc.store(bios=bios)

    def call(method, _, settings=None):
        return (
            survey.describe(controller, bmc.node) if method == "GET" else {"read_only": controller.set_bios(settings)}
        )

    bios_encryption.switch_on(
        SimpleNamespace(service=SimpleNamespace(call=call), say=print), "n1", bios_encryption.parse(wanted)
    )
    return bmc.stored()["pending"]


TSME, BYPASS = "TransparentSecureMemoryEncryption", "Processors_TotalMemoryEncryptionTMEBypass"


@pytest.mark.parametrize(
    ("vendor", "bios", "wanted", "sent"),
    [
        ("dell", BIOS, "True", {"MemoryEncryption": "SingleKey"}),
        ("dell", {"MemoryEncryption": "MultipleKeys"}, True, {}),
        ("hpe", {TSME: "Disabled"}, True, {TSME: "Enabled"}),
        (None, {"Processors_TotalMemoryEncryption": "Enabled", BYPASS: "Auto"}, True, {BYPASS: "Disabled"}),
        ("supermicro", {"TME": "Disabled", "Bypass": 0}, {"TME": "Enabled", "Bypass": 0}, {"TME": "Enabled"}),
    ],
)
def test_memory_encryption_is_switched_on(serve, vendor, bios, wanted, sent):
    assert encrypt_memory(serve, vendor, bios, wanted) == sent


@pytest.mark.parametrize(
    ("bios", "wanted", "message"),
    [
        ({}, True, "its BMC shows no BIOS settings"),
        ({"BootMode": "Uefi"}, True, "name the settings in node_enrol_memory_encryption"),
        ({"TSME": "Auto"}, {"TMSE": "Enabled"}, "its BIOS has no setting TMSE: did you mean TSME"),
    ],
)
def test_a_bios_that_lacks_the_setting(serve, bios, wanted, message):
    with pytest.raises(Refusal, match=f"^does not encrypt its memory: .*{message}"):
        encrypt_memory(serve, None, bios, wanted)


@pytest.mark.parametrize("wanted", ["perhaps", {}, {"TSME": ["Enabled"]}])
def test_a_mistake_in_asking_for_memory_encryption(wanted):
    with pytest.raises(BoltedError, match=r"^node_enrol_memory_encryption "):
        bios_encryption.parse(wanted)
