"""Write the bundle of each person in a project."""

from typing import Any

from ..module_utils.site import prepare
from ..module_utils.site.state import StateFolder
from ..modules.site_bundle import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        folder = StateFolder(self.path(arguments["folder"]))
        paths = prepare.bundles(folder, *(arguments[key] for key in ("project", "site", "entry", "host_key")))
        return {"changed": folder.changed, "paths": paths}
