"""Redfish, against the documents of real BMCs, with each quirk that BMCs are known to have."""

import pytest

from emulator import redfish_documents
from emulator.redfish_quirks import QUIRKS
from isolation import survey
from isolation.bmc import Fault, patiently, set_power
from isolation.states import Refused

VENDORS = ("dell", "hpe", "supermicro")
# For each capture, a setting that a tenant could change, with another value for it.
SETTINGS = {
    "dell": ("LogicalProc", "Disabled"), "hpe": ("ProcSMT", "Disabled"), "supermicro": ("QuietBoot_002D", False),
}  # fmt: skip
# What the provider is told of the quirks that no client can get round.
NO_POWER = {"stays-legacy": "BootSourceOverrideMode Legacy", "error-in-200": "system lockdown is enabled"}
NO_SETTINGS = {"no-licence": "licenses DCMS were needed", "error-in-200": "system lockdown is enabled"}
every_capture_and_quirk = pytest.mark.parametrize(
    ("vendor", "quirk"), [(vendor, quirk) for vendor in VENDORS for quirk in ("", *QUIRKS)]
)


def boot(bmc):
    return [bmc.system["Boot"][f"BootSourceOverride{key}"] for key in ("Target", "Enabled", "Mode")]


def told_to_the_provider_alone(action, words):
    with pytest.raises(Fault) as raised:
        action()
    assert words in raised.value.cause and words not in str(raised.value)


@every_capture_and_quirk
def test_power_and_network_boot(serve, vendor, quirk):
    bmc, controller = serve(vendor, quirk)
    bmc.system["Boot"]["BootSourceOverrideMode"] = "Legacy"
    if quirk in NO_POWER:
        told_to_the_provider_alone(lambda: set_power(controller, True), NO_POWER[quirk])
        assert not bmc.on
        return
    for _ in range(2):
        set_power(controller, True)
        assert (bmc.on, boot(bmc)) == (True, ["Pxe", "Once", "UEFI"])
        set_power(controller, False)
        assert not bmc.on


@every_capture_and_quirk
def test_a_setting_applies_at_the_next_boot(serve, vendor, quirk):
    (bmc, controller), (name, value) = serve(vendor, quirk), SETTINGS[vendor]
    before = bmc.stored()["bios"]
    assert before[name] != value
    if quirk in NO_SETTINGS:
        told_to_the_provider_alone(lambda: controller.set_bios({name: value}), NO_SETTINGS[quirk])
        return
    assert patiently(lambda: controller.set_bios({name: value})) == []
    assert bmc.stored()["bios"] == before
    bmc.quirks -= {*NO_POWER}
    set_power(controller, True)
    assert bmc.stored()["bios"] == before | {name: value}


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_node_can_boot_by_http(serve, vendor):
    bmc, controller = serve(vendor, boot="http")
    set_power(controller, True)
    assert boot(bmc) == ["UefiHttp", "Once", "UEFI"]


def test_reset_types_that_only_action_info_lists(serve):
    bmc, controller = serve("supermicro")
    bmc.reset_types = ["ForceOn", "GracefulShutdown"]
    set_power(controller, True)
    told_to_the_provider_alone(lambda: set_power(controller, False), "does not offer the reset type ForceOff")
    assert bmc.on


def test_another_certificate_is_refused_before_any_request(serve):
    bmc, controller = serve(certificate="ab" * 32)
    told_to_the_provider_alone(controller.is_on, "a certificate that is not the pinned one")
    assert bmc.requests == []


def test_with_no_pin_nothing_is_asked(serve):
    with pytest.raises(ValueError, match="needs certificate"):
        serve(certificate="")[1].is_on()


def test_a_link_to_another_address_is_not_followed(serve):
    other, _ = serve()
    bmc, controller = serve()
    bmc.systems["Members"] = [{"@odata.id": f"https://127.0.0.1:{other.node.bmc.port}{redfish_documents.SYSTEM}"}]
    with pytest.raises(Refused):
        controller.is_on()
    assert other.requests == []


def test_a_wrong_password_and_a_wrong_system(serve):
    told_to_the_provider_alone(serve(password="wrong")[1].is_on, "refuses the service's login")
    told_to_the_provider_alone(serve("dell", system="1")[1].is_on, "set bmc.system")
    assert serve("dell", system="System.Embedded.1")[1].is_on() is False


def test_accounts_are_read_from_every_page(serve):
    bmc, controller = serve(None, "paged")
    bmc.store(accounts=["bolted", "operator", "root"])
    assert survey.describe(controller, bmc.node)["unknown_accounts"] == ["operator", "root"]
