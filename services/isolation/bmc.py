"""What the service asks of a BMC, whichever protocol it speaks."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel

from .config import Bmc
from .states import Refused

SETTLE_SECONDS = 30
BUSY_SECONDS = 60
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 5
MAX_WORDS = 500
THREADS = 64

Result = TypeVar("Result")


class Fault(Refused):
    """A BMC's failure. Its own words can name its accounts, licences and jobs, so they are for the provider alone."""

    kind = "failed the request"

    def __init__(self, cause: str) -> None:
        plain = "".join(letter if " " <= letter <= "~" else " " for letter in cause[:MAX_WORDS])
        super().__init__("bmc", f"its BMC {self.kind}: the provider's log has the cause", f"its BMC {plain}")


class Silent(Fault):
    kind = "does not answer"


class Busy(Fault):
    """The same request may work in a moment."""

    kind = "is busy"


class Survey(BaseModel):
    """What a BMC says of its server. None means that it does not say."""

    model: str | None = None  # with the make first
    firmware: str | None = None
    boot_mode: str | None = None
    tpm: str | None = None
    bios: dict[str, Any] = {}
    pending: dict[str, Any] = {}  # the settings that will change at the next boot
    unread: dict[str, str] = {}  # why a field is empty, by its name
    # Only a whole survey has the rest.
    secure_boot: bool | None = None
    ipmi: bool | None = None
    boot_targets: list[str] | None = None
    boot_options: list[str] = []  # each one's name and device path
    interfaces: dict[str, str] = {}  # the BMC's name for each NIC, by its MAC
    answers: dict[str, Any] = {}  # all that was read, by its path


class Controller(Protocol):
    """One server's BMC, for any number of threads. Each method raises Fault if the BMC fails it."""

    def is_on(self) -> bool | None:
        """None if the BMC does not know, or the power is changing."""

    def switch_on(self) -> None:
        """Set the server to boot from the network by UEFI, and then give the order."""

    def switch_off(self) -> None: ...

    def accounts(self) -> set[str]: ...

    def survey(self, whole: bool = False) -> Survey: ...

    def set_bios(self, attributes: dict[str, Any]) -> list[str]:
        """They take effect at the next boot. Return those that are read-only, which are left out."""


Connect = Callable[[Bmc], Controller]


def _attempts(seconds: float) -> Iterator[None]:
    """Yield at once, and then after ever longer pauses until the time is up."""
    deadline, pause = time.monotonic() + seconds, FIRST_PAUSE
    yield
    while time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE)
        yield


def patiently(request: Callable[[], Result]) -> Result:
    for _ in _attempts(BUSY_SECONDS):
        with suppress(Busy):
            return request()
    return request()


def known_power(controller: Controller) -> bool:
    for _ in _attempts(SETTLE_SECONDS):
        if (is_on := patiently(controller.is_on)) is not None:
            return is_on
    raise Refused("bmc", "its BMC does not say whether the power is on")


def set_power(controller: Controller, on: bool) -> None:
    """Return once the BMC reports the new state. Power that is unknown is cut at once, but is not switched on."""

    def order() -> bool:
        """A BMC may refuse an order that has been carried out already, so each attempt looks first."""
        state = known_power(controller) if on else controller.is_on()
        if state != on:
            (controller.switch_on if on else controller.switch_off)()
        return state == on

    state: bool | None = None
    if patiently(order):
        return
    for _ in _attempts(SETTLE_SECONDS):
        if (state := patiently(controller.is_on)) == on:
            return
    left = "it does not say whether the power is on" if state is None else f"the power is still {'off' if on else 'on'}"
    raise Refused("bmc", f"its BMC took the order, but {left}")


def unknown_accounts(controller: Controller, bmc: Bmc) -> list[str]:
    return sorted(patiently(controller.accounts) - {bmc.username, *bmc.known_accounts})


def each(names: Iterable[str], action: Callable[[str], Result]) -> tuple[dict[str, Result], dict[str, Refused]]:
    """Work on many nodes at once, so that a dead BMC fails only its own."""
    results, errors = {}, {}
    with ThreadPoolExecutor(THREADS) as pool:
        for name, future in [(name, pool.submit(action, name)) for name in list(names)]:
            try:
                results[name] = future.result()
            except Refused as error:
                errors[name] = error
    return results, errors
