"""Offer an image to other projects."""

from typing import Any

from ..module_utils import values
from ..module_utils.client.site import connect
from ..module_utils.store import offers
from ..modules.image_offer import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        name = values.image(arguments["name"], "image_share_name")
        projects = values.names(arguments["with"], "a project in image_share_with", 32, values.PROJECT)
        state = values.choice(arguments["state"], "image_share_state", ("present", "absent"))
        with connect(arguments["site"], self.say) as site:
            return {"changed": (offers.share if state == "present" else offers.withdraw)(site, name, projects)}
