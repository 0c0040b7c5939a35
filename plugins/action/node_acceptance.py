"""Show and accept the endorsement keys and baselines of nodes."""

from typing import Any

from ..module_utils.airlock import acceptance
from ..module_utils.client.site import connect
from ..modules.node_acceptance import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        with connect(arguments["site"], self.say) as site:
            return {"changed": acceptance.accept(site, arguments["nodes"], arguments["preview"], arguments["digest"])}
