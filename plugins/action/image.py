"""Import a disk image into Ceph."""

from typing import Any

from ..module_utils import values
from ..module_utils.client.site import connect
from ..module_utils.lifecycle import images
from ..modules.image import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        name = values.name(arguments["name"], "image_import_name")
        with connect(arguments["site"], self.say) as site:
            return {"changed": images.import_image(site, name, self.path(arguments["file"]), arguments["public"])}
