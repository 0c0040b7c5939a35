"""Publish the baselines that enrolment learnt."""

from typing import Any

from ..module_utils import values
from ..module_utils.client.site import connect
from ..module_utils.provider import baselines
from ..modules.baseline import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        names = values.nodes(arguments["nodes"], "baseline_publish_nodes' node")
        with connect(arguments["site"], self.say) as site:
            published = baselines.publish(site, names, arguments["keep_old"], arguments["preview"])
            wanted = arguments["file"] and not arguments["preview"]
            written = bool(wanted) and baselines.write_public(site, self.path(arguments["file"]))
        return {"changed": bool(published) or written, "nodes": published}
