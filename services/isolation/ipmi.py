"""A BMC that speaks IPMI. A BMC has few sessions and is slow to open one, so requests that come close share one."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyipmi
import pyipmi.interfaces
from pyipmi import errors
from pyipmi.chassis import BootDevice

from .bmc import Busy, Fault, Silent, Survey
from .config import Bmc

BMC_ADDRESS = 0x20
THIS_CHANNEL = 0xE
IDLE_SECONDS = 6  # after which the session is closed
REOPEN_SECONDS = 1  # at least, from one session's opening to the next
# Node busy, a timeout, out of space, a firmware update, still starting, and not in the present state.
BUSY_CODES = (0xC0, 0xC3, 0xC4, 0xD1, 0xD2, 0xD5)
NO_FREE_SESSION = 0x01
# IPMI has no order to boot by HTTP, so the server's own boot order decides.
DEVICES = {"pxe": BootDevice.PXE, "http": BootDevice.NO_OVERRIDE}


def _fault(error: Exception) -> Fault:
    if isinstance(error, errors.CompletionCodeError):
        return (Busy if error.cc in BUSY_CODES else Fault)(f"answered: {error.cc_desc} ({error.cc:#04x})")
    if isinstance(error, errors.MessageStatusCodeError):
        return (Busy if error.msc == NO_FREE_SESSION else Fault)(f"refuses a session: {error.msc_desc}")
    if isinstance(error, errors.AuthenticationError):
        return Fault(f"refuses the service's login: {error}")
    if isinstance(error, (errors.RetryError, errors.IpmiConnectionError, OSError)):
        return Silent(
            "does not answer IPMI: check its address, and that IPMI over LAN is on, which by default it often is not"
        )
    return Fault(f"cannot be used: {error!r}")


class Ipmi:
    def __init__(self, bmc: Bmc) -> None:
        self._bmc, self._lock = bmc, threading.Lock()
        self._open: Any = None
        self._opened, self._uses = float("-inf"), 0

    def is_on(self) -> bool:
        with self._session() as ipmi:
            return bool(ipmi.get_chassis_status().power_on)

    def switch_on(self) -> None:
        with self._session() as ipmi:
            # Sent right before each power-on, because some BMCs forget it after a minute.
            ipmi.set_boot_options(DEVICES[self._bmc.boot], "efi", True)
            ipmi.chassis_control_power_up()

    def switch_off(self) -> None:
        with self._session() as ipmi:
            ipmi.chassis_control_power_down()

    def accounts(self) -> set[str]:
        names = set()
        with self._session() as ipmi:
            for number in range(1, ipmi.get_user_access(1, THIS_CHANNEL).user_count + 1):
                try:
                    names.add(bytes(ipmi.get_username(number)).rstrip(b"\0").decode(errors="replace"))
                except errors.CompletionCodeError as error:  # which is how some BMCs say that a slot is empty
                    if error.cc in BUSY_CODES:
                        raise
        return names - {""}

    def survey(self, whole: bool = False) -> Survey:
        with self._session() as ipmi:
            return Survey(firmware=f"BMC {ipmi.get_device_id().fw_revision}")

    def set_bios(self, attributes: dict[str, Any]) -> list[str]:
        raise Fault("speaks IPMI, which does not reach BIOS settings")

    def _log_in(self) -> None:
        time.sleep(max(0, self._opened + REOPEN_SECONDS - time.monotonic()))
        bmc, self._opened = self._bmc, time.monotonic()
        interface = pyipmi.interfaces.create_interface(
            "rmcpplus", keep_alive_interval=0, max_retries=3, cipher_suite=bmc.cipher_suite
        )
        self._open = pyipmi.create_connection(interface)
        self._open.session.set_session_type_rmcp(bmc.address, bmc.port)
        self._open.session.set_auth_type_user(bmc.username, bmc.password.get_secret_value())
        self._open.target = pyipmi.Target(BMC_ADDRESS)
        self._open.open()

    def _log_out(self) -> None:
        with suppress(Exception):
            self._open.close()
        with suppress(Exception):  # A silent BMC keeps that from closing the socket.
            self._open.interface.close()
        self._open = None

    def _log_out_if_idle(self, uses: int) -> None:
        with self._lock:
            if self._open and self._uses == uses:
                self._log_out()

    @contextmanager
    def _session(self) -> Iterator[Any]:
        with self._lock:
            is_reused, self._uses = bool(self._open), self._uses + 1
            try:
                if not is_reused:
                    self._log_in()
                yield self._open
            except Exception as error:  # python-ipmi's errors have no common base
                self._log_out()
                fault = _fault(error)
                if is_reused and isinstance(fault, Silent):
                    raise Busy("has dropped its session") from error
                raise fault from error
            timer = threading.Timer(IDLE_SECONDS, self._log_out_if_idle, [self._uses])
            timer.daemon = True
            timer.start()
