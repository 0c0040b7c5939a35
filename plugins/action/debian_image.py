"""Build a Debian 13 disk image."""

from typing import Any

from ..module_utils.build import image
from ..modules.debian_image import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        return {"changed": image.build(self.path(arguments["output"]), arguments["mirror"], self.say)}
