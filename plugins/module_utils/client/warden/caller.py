"""Sends a call to the warden, unless it would change something in check mode."""

from typing import Any

from ... import check_mode
from ..gateway import Gateway


class Caller:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    def _read(self, call: str, /, **arguments: object) -> Any:
        """Make a call that changes nothing that is stored."""
        return self._gateway.call(call, **arguments)

    def _change(self, call: str, data: bytes = b"", /, **arguments: object) -> Any:
        """Make a call that can change something. Check mode forbids it."""
        check_mode.forbid(f"ask the gateway for {call}")
        return self._gateway.call(call, data, **arguments)
