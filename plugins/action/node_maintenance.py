"""Take nodes out of service, or put them back."""

from typing import Any

from ..module_utils.client.site import connect
from ..module_utils.provider import upkeep
from ..modules.node_maintenance import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        reason = "" if arguments["done"] else arguments["reason"] or "maintenance"
        with connect(arguments["site"], self.say) as site:
            nodes = upkeep.maintain(site, arguments["nodes"], reason)
        return {"changed": bool(nodes), "nodes": nodes}
