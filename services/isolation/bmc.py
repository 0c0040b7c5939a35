"""Power, over IPMI."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

import pyipmi
import pyipmi.interfaces
from pyipmi.chassis import BootDevice

from .config import Bmc
from .states import Refused

log = logging.getLogger(__name__)

SETTLE_SECONDS = 30
BMC_ADDRESS = 0x20


class Power(Protocol):
    """Each method raises Refused if the BMC fails it."""

    def is_on(self, bmc: Bmc) -> bool: ...

    def set(self, bmc: Bmc, on: bool) -> None:
        """Return once the BMC reports the new state. A node that is switched on boots from the network."""


class Ipmi:
    def is_on(self, bmc: Bmc) -> bool:
        with _session(bmc) as ipmi:
            return bool(ipmi.get_chassis_status().power_on)

    def set(self, bmc: Bmc, on: bool) -> None:
        with _session(bmc) as ipmi:
            if ipmi.get_chassis_status().power_on == on:
                return
            if on:
                # Sent at each power-on, because some BMCs forget it after a minute.
                ipmi.set_boot_options(BootDevice.PXE, "efi", True)
                ipmi.chassis_control_power_up()
            else:
                ipmi.chassis_control_power_down()
            deadline = time.monotonic() + SETTLE_SECONDS
            while ipmi.get_chassis_status().power_on != on:
                if time.monotonic() > deadline:
                    raise Refused("bmc", f"its BMC took the order, but the power is still {'off' if on else 'on'}")
                time.sleep(0.2)


@contextmanager
def _session(bmc: Bmc) -> Iterator[Any]:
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
    except Refused:
        raise
    except Exception as error:  # python-ipmi's errors have no common base
        log.error("BMC %s: %r", bmc.address, error)
        raise Refused("bmc", "its BMC does not answer, or refuses the service: tell the provider") from error
    finally:
        with suppress(Exception):
            ipmi.close()
