"""Name a guest of a member, or remove it."""

from typing import Any

from ..module_utils.enclave.commands import guest
from ..modules.enclave_guest import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        enclave, member, settings = (arguments[key] for key in ("enclave", "member", "settings"))
        return {"changed": guest.perform(enclave, member, settings, self.playbook, self.say)}
