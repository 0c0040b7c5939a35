"""Check a request, lock the enclave, and plan the run."""

from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils.enclave.commands import entry
from ..module_utils.enclave.request import unprefixed
from ..modules.enclave_plan import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def check_names(self, task_vars: dict[str, Any]) -> None:
        super().check_names(task_vars)
        bare = {}
        for name in task_vars.keys() & unprefixed.NAMES if self._task.args["intent"] == "create" else ():
            with suppress(AnsibleError):  # The playbook's own variable may have no value yet.
                bare[name] = self._templar.template(task_vars[name])
        unprefixed.check(bare, self._task.args["settings"])

    def perform(self, arguments: dict[str, Any]) -> Result:
        return entry.begin(arguments["intent"], arguments["settings"], self.playbook, self.say, arguments["site"])
