"""Build the image that gateways are cloned from."""

from typing import Any

from ..module_utils.build import gateway_image
from ..module_utils.site import source
from ..modules.gateway_image import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        output, given = self.path(arguments["output"]), arguments["parts"]
        parts = gateway_image.Parts(**given | {"source": source.pack(source.ours(*given["source"]))})
        firmware = {name: self.path(path) for name, path in arguments["firmware"].items()}
        changed = arguments["build"] and gateway_image.build(output, parts, firmware, arguments["mirror"], self.say)
        image = "" if changed else gateway_image.check(output, parts, firmware)
        return {"changed": changed, "id": image, "folder": str(output)}
