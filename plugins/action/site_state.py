"""Check a site's inventory and prepare its secrets."""

from typing import Any

from ..module_utils.site import inventory
from ..module_utils.site.state import StateFolder
from ..modules.site_state import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        site = inventory.parse(*(arguments[key] for key in ("name", "vlans", "nodes", "projects", "hosts")))
        folder = StateFolder(self.path(arguments["folder"]))
        public = folder.prepare(site, arguments["addresses"], arguments["hosts"], arguments["airlock_timeout"])
        return {"changed": folder.changed, "site": public}
