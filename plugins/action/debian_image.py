"""Build a Debian 13 disk image."""

from typing import Any

from ..module_utils.build import debian_image
from ..modules.debian_image import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        output, script = self.path(arguments["output"]), self.path(arguments["script"]) if arguments["script"] else None
        packages, components = arguments["packages"], arguments["components"]
        return {"changed": debian_image.build(output, arguments["mirror"], self.say, packages, script, components)}
