"""Take an enclave's nodes through one step."""

from typing import Any

from ..module_utils.enclave.steps import runner
from ..modules.enclave_step import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def check_names(self, task_vars: dict[str, Any]) -> None:
        """The plan has done that."""

    def perform(self, arguments: dict[str, Any]) -> Result:
        return runner.perform(arguments["name"], arguments["step"], arguments["members"], self.playbook, self.say)
