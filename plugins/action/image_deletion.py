"""Delete an image."""

from typing import Any

from ..module_utils import values
from ..module_utils.client.site import connect
from ..module_utils.store import catalogue
from ..modules.image_deletion import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        name = values.image(arguments["name"], "image_delete_name")
        with connect(arguments["site"], self.say) as site:
            return {"changed": catalogue.delete(site, name, arguments["public"])}
