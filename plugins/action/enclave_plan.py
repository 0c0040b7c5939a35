"""Check a request, lock the enclave, and plan the run."""

from typing import Any

from ..module_utils.enclave.commands import entry
from ..modules.enclave_plan import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        return entry.begin(arguments["intent"], arguments["settings"], self.playbook, self.say)
