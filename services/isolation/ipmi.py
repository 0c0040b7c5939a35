"""A BMC that speaks IPMI."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import pyipmi
import pyipmi.interfaces
from pyipmi.chassis import BootDevice
from pyipmi.errors import CompletionCodeError

from .bmc import Survey
from .config import Bmc
from .states import Refused

log = logging.getLogger(__name__)

BMC_ADDRESS = 0x20
THIS_CHANNEL = 0xE


@dataclass(frozen=True)
class Ipmi:
    bmc: Bmc

    def is_on(self) -> bool:
        with self._session() as ipmi:
            return bool(ipmi.get_chassis_status().power_on)

    def switch_on(self) -> None:
        with self._session() as ipmi:
            # Sent right before each power-on, because some BMCs forget it after a minute.
            ipmi.set_boot_options(BootDevice.PXE, "efi", True)
            ipmi.chassis_control_power_up()

    def switch_off(self) -> None:
        with self._session() as ipmi:
            ipmi.chassis_control_power_down()

    def accounts(self) -> set[str]:
        names = set()
        with self._session() as ipmi:
            for number in range(1, ipmi.get_user_access(1, THIS_CHANNEL).user_count + 1):
                with suppress(CompletionCodeError):  # how some BMCs say that a slot is empty
                    names.add(bytes(ipmi.get_username(number)).rstrip(b"\0").decode(errors="replace"))
        return names - {""}

    def survey(self) -> Survey:
        with self._session() as ipmi:
            return Survey(firmware=f"BMC {ipmi.get_device_id().fw_revision}")

    def set_bios(self, attributes: dict[str, Any]) -> None:
        raise Refused("bmc", "IPMI does not reach BIOS settings")

    @contextmanager
    def _session(self) -> Iterator[Any]:
        bmc = self.bmc
        interface = pyipmi.interfaces.create_interface(
            "rmcpplus", keep_alive_interval=0, max_retries=3, cipher_suite=bmc.cipher_suite
        )
        ipmi = pyipmi.create_connection(interface)
        ipmi.session.set_session_type_rmcp(bmc.address, bmc.port)
        ipmi.session.set_auth_type_user(bmc.username, bmc.password.get_secret_value())
        ipmi.target = pyipmi.Target(BMC_ADDRESS)
        try:
            ipmi.open()
            yield ipmi
        except Exception as error:  # python-ipmi's errors have no common base
            log.error("BMC %s: %r", bmc.address, error)
            raise Refused("bmc", "its BMC does not answer, or refuses the service's login") from error
        finally:
            with suppress(Exception):
                ipmi.close()
