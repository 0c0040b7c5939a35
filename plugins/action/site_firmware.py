"""Warn of a gateway whose firmware is older than this collection's."""

import base64
import json
from typing import Any

from ..module_utils.build import currency
from ..modules.site_firmware import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        host = arguments["host"]
        try:
            lines = currency.warning(json.loads(base64.b64decode(arguments["manifest"])), host, currency.PROVIDERS_FIX)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):  # A tenant is root there.
            lines = [f"{host} has no firmware.json that can be read: run site_deploy"]
        self.say(*(f"Warning: {line}" for line in lines))
        return {"changed": False}
