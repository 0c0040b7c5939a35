"""Import a disk image into Ceph."""

from typing import Any

from ..module_utils import values
from ..module_utils.client.site import connect
from ..module_utils.errors import BoltedError
from ..module_utils.store import images, offers
from ..modules.image import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        name = values.image(arguments["name"], "image_import_name")
        file, owner, checksum, public = (arguments[key] for key in ("file", "from", "checksum", "public"))
        if bool(file) == bool(owner):
            raise BoltedError("give either image_import_file, a path or a URL, or image_import_from, a project")
        if file and arguments["offer"]:
            raise BoltedError("image_import_offer goes with image_import_from, not with image_import_file")
        with connect(arguments["site"], self.say) as site:
            if file:
                return {"changed": images.import_source(site, name, file, checksum, public)}
            offered = values.image(arguments["offer"] or name, "image_import_offer")
            owner = values.name(owner, "image_import_from", form=values.PROJECT)
            return {"changed": offers.take(site, name, owner, offered, checksum, public)}
