"""Refuse a gateway's host on which another project has been root."""

import base64
from typing import Any

from ..module_utils.site import identity
from ..modules.site_host import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        found = {key: base64.b64decode(text).decode(errors="replace") for key, text in arguments["found"].items()}
        identity.check_host(arguments["host"], arguments["gateway"], found)
        return {"changed": False}
