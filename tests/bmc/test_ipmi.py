"""The bytes that a power-on sends. The lab's BMCs answer the rest, and have one cipher suite only."""

import pyipmi
from pyipmi.msgs import create_response_message, encode_message

from isolation.config import Bmc
from isolation.ipmi import Ipmi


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
