"""Recovery puts back the BIOS settings that enrolment saw, on the documents of real BMCs."""

from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Refusal
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.provider import bios_settings
from emulator.redfish_quirks import QUIRKS
from isolation import survey
from isolation.bmc import Fault, patiently

# For each capture, a setting that a tenant could change, and one that only tells of the hardware.
SETTINGS = {
    "dell": ("LogicalProc", "SysMemSize"),
    "hpe": ("ProcSMT", "TpmChipId"),
    "supermicro": ("QuietBoot_002D", "PlatformHierarchy_006A"),
}


@pytest.mark.parametrize("quirk", ["", *QUIRKS])
@pytest.mark.parametrize("vendor", SETTINGS)
def test_what_a_tenant_changed_is_put_back_and_what_is_read_only_is_left(serve, vendor, quirk):
    (bmc, controller), (changed, fact), said = serve(vendor, quirk), SETTINGS[vendor], []
    enrolled = bmc.stored()["bios"]
    bmc.read_only = {fact}
    bmc.set(**{changed: "changed", fact: "another"})

    def call(method, _, settings=None):
        try:
            if method == "GET":
                return survey.describe(controller, bmc.node)
            return {"read_only": patiently(lambda: controller.set_bios(settings))}
        except Fault as fault:
            raise BoltedError(fault.cause) from None

    site = SimpleNamespace(service=SimpleNamespace(call=call), say=said.append)
    if quirk == "error-in-200":
        with pytest.raises(Refusal, match="system lockdown is enabled"):
            bios_settings.put_back(site, "n1", enrolled)
        return
    bios_settings.put_back(site, "n1", enrolled)
    if quirk == "no-licence":
        assert "left as they are" in said[0] and "DCMS" in said[0]
    else:
        assert bmc.stored()["pending"] == {changed: enrolled[changed]}
        assert said == [f"n1: putting back the BIOS settings {changed}"]
