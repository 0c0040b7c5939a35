"""Observe an enclave and rewrite its status.json."""

from typing import Any

from ..module_utils import values
from ..module_utils.enclave.steps import status
from ..modules.enclave_info import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        name, page = values.name(arguments["name"], "enclave_name"), arguments["html"]
        return status.report(name, arguments["after_run"], self.say, self.warn, self.path(page) if page else None)
