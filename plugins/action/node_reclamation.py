"""Take nodes back from their tenants."""

from typing import Any

from ..module_utils.client.site import connect
from ..module_utils.provider import upkeep
from ..modules.node_reclamation import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        with connect(arguments["site"], self.say) as site:
            nodes = upkeep.reclaim(site, arguments["nodes"], arguments["reason"])
        return {"changed": bool(nodes), "nodes": nodes}
