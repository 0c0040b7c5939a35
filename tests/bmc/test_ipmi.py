"""The bytes that a power-on sends, and a BMC's refusals. The lab's BMCs answer the rest."""

import pyipmi
import pytest
from pyipmi.msgs import create_response_message, encode_message

from isolation import ipmi
from isolation.bmc import Fault, set_power
from isolation.config import Bmc
from isolation.ipmi import Ipmi

CHASSIS_STATUS, CHASSIS_CONTROL = 1, 2


def test_the_efi_network_boot_flag_is_sent_right_before_every_power_on(monkeypatch):
    sent, options = [], {}

    class Wire:
        open = close = establish_session = close_session = lambda *_: None

        def send_and_receive(self, request):
            sent.append((request.cmdid, bytes(encode_message(request))))
            return create_response_message(request)

    monkeypatch.setattr(pyipmi.interfaces, "create_interface", lambda _, **given: options.update(given) or Wire())
    bmc = Ipmi(Bmc(address="127.0.0.1", username="admin", password="secret", cipher_suite=17))
    bmc.switch_on()
    bmc.switch_on()
    boot_flags, valid_persistent_efi, pxe = 5, 0xE0, 0x04
    assert sent == [(0x08, bytes([boot_flags, valid_persistent_efi, pxe, 0, 0, 0])), (0x02, b"\x01")] * 2
    assert options["cipher_suite"] == 17


class Chassis:
    """A BMC's end of the wire. `codes` are the completion codes of its next answers."""

    def __init__(self, monkeypatch, *codes):
        self.codes, self.sessions, self.on = list(codes), 0, False
        monkeypatch.setattr(pyipmi.interfaces, "create_interface", lambda _, **given: self)
        monkeypatch.setattr(ipmi, "REOPEN_SECONDS", 0)
        self.client = Ipmi(Bmc(address="127.0.0.1", username="admin", password="secret"))

    open = close = close_session = lambda *_: None

    def establish_session(self, _):
        self.sessions += 1

    def send_and_receive(self, request):
        answer = create_response_message(request)
        answer.completion_code = self.codes.pop(0) if self.codes else 0
        if request.cmdid == CHASSIS_CONTROL and not answer.completion_code:
            self.on = bool(request.control.option)
        elif request.cmdid == CHASSIS_STATUS:
            answer.current_power_state.power_on = self.on
        return answer


def test_requests_that_come_close_share_a_session(monkeypatch):
    chassis = Chassis(monkeypatch)
    set_power(chassis.client, True)
    assert (chassis.on, chassis.sessions) == (True, 1)


def test_a_busy_bmc_is_asked_again(monkeypatch):
    chassis = Chassis(monkeypatch, 0xC0, 0, 0xD5)
    set_power(chassis.client, True)
    assert chassis.on


def test_any_other_refusal_is_told_with_its_code(monkeypatch):
    chassis = Chassis(monkeypatch, 0xD4)
    with pytest.raises(Fault) as raised:
        set_power(chassis.client, True)
    assert "privilege" in raised.value.cause and "0xd4" in raised.value.cause and not chassis.on
