"""What the service asks of a BMC, whichever protocol it speaks."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel

from .config import Bmc
from .states import Refused

SETTLE_SECONDS = 30
THREADS = 64

Result = TypeVar("Result")


class Survey(BaseModel):
    """What a BMC says of its server. None means that it does not say."""

    model: str | None = None
    firmware: str | None = None
    boot_mode: str | None = None
    tpm: str | None = None
    bios: dict[str, Any] = {}


class Controller(Protocol):
    """One server's BMC. Each method raises Refused if the BMC fails it."""

    def is_on(self) -> bool: ...

    def switch_on(self) -> None:
        """Set the server to boot from the network by UEFI, and then give the order."""

    def switch_off(self) -> None: ...

    def accounts(self) -> set[str]: ...

    def survey(self) -> Survey: ...

    def set_bios(self, attributes: dict[str, Any]) -> None:
        """They take effect at the next boot."""


Connect = Callable[[Bmc], Controller]


def set_power(controller: Controller, on: bool) -> None:
    """Return once the BMC reports the new state."""
    if controller.is_on() == on:
        return
    (controller.switch_on if on else controller.switch_off)()
    deadline = time.monotonic() + SETTLE_SECONDS
    while controller.is_on() != on:
        if time.monotonic() > deadline:
            raise Refused("bmc", f"its BMC took the order, but the power is still {'off' if on else 'on'}")
        time.sleep(0.2)


def unknown_accounts(controller: Controller, bmc: Bmc) -> list[str]:
    return sorted(controller.accounts() - {bmc.username, *bmc.known_accounts})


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
