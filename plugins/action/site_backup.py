"""Back up the isolation service's database."""

from typing import Any

from ..module_utils.client.site import connect
from ..module_utils.provider import upkeep
from ..modules.site_backup import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        with connect(arguments["site"], self.say) as site:
            upkeep.back_up(site, self.path(arguments["file"]))
        return {"changed": True}
