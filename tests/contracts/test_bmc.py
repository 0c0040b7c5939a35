"""What the isolation service relies on in a BMC's `Controller`, whichever protocol it speaks."""

import pytest

from isolation.bmc import patiently
from isolation.states import Refused


def test_the_power_follows_the_orders(bmc):
    assert bmc.controller.is_on() is False
    bmc.controller.switch_on()
    assert (bmc.controller.is_on(), bmc.server.is_on) == (True, True)
    bmc.controller.switch_off()
    assert (bmc.controller.is_on(), bmc.server.is_on) == (False, False)


def test_an_order_that_is_repeated_is_taken_and_boots_nothing_again(bmc):
    bmc.controller.switch_off()
    bmc.controller.switch_on()
    bmc.controller.switch_on()
    assert (bmc.server.is_on, bmc.server.boots) == (True, 1)


def test_a_server_that_shuts_itself_down_reads_as_off_and_can_boot_again(bmc):
    bmc.controller.switch_on()
    bmc.server.power_off()
    assert bmc.controller.is_on() is False
    bmc.controller.switch_on()
    assert bmc.server.boots == 2


def test_it_names_its_accounts_and_its_firmware(bmc):
    assert bmc.controller.accounts() == {"bolted"}
    assert bmc.controller.survey().firmware


@pytest.mark.parametrize("bmc", ["redfish"], indirect=True)
def test_bios_settings_take_effect_at_the_next_boot(bmc):
    bmc.controller.switch_on()
    bmc.controller.set_bios({"MemoryEncryption": "Enabled"})
    bmc.controller.switch_off()
    assert bmc.controller.survey().bios.get("MemoryEncryption") != "Enabled"
    bmc.controller.switch_on()
    assert bmc.controller.survey().bios["MemoryEncryption"] == "Enabled"


def test_a_dead_bmc_refuses_everything_and_its_server_runs_on(bmc):
    controller = bmc.controller
    controller.switch_on()
    with bmc.down():
        for call in (controller.is_on, controller.switch_off, controller.accounts):
            with pytest.raises(Refused, match=r"^its BMC does not answer") as caught:
                patiently(call)
            assert caught.value.code == "bmc"
    assert (controller.is_on(), bmc.server.boots) == (True, 1)
