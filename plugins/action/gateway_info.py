"""Read how to reach and deploy the project's gateway."""

from typing import Any

from ..module_utils.client.home import site_config
from ..module_utils.enclave.commands import restore_gateway
from ..modules.gateway_info import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        return {"changed": False, "variables": restore_gateway.gateway_variables(site_config(arguments["site"]))}
