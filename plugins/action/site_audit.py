"""Compare the switches and BMCs with the database."""

from typing import Any

from ..module_utils.client.site import connect
from ..module_utils.provider import upkeep
from ..modules.site_audit import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        with connect(arguments["site"], self.say) as site:
            page = self.path(arguments["html"]) if arguments["html"] else None
            return upkeep.audit(site, arguments["repair"], page, arguments["gateway_hosts"])
