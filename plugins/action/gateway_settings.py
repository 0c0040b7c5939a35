"""Pack what makes a clone into one project's gateway."""

from typing import Any

from ..module_utils.site import machine_settings
from ..module_utils.site.state import StateFolder
from ..modules.gateway_settings import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        folder = StateFolder(self.path(arguments["folder"]))
        digest = machine_settings.write(folder, *(arguments[key] for key in ("machine", "texts", "secrets", "units")))
        return {"changed": folder.changed, "digest": digest}
