"""Show the audit log and node-hours."""

from typing import Any

from ..module_utils import files, reports
from ..module_utils.client.site import connect
from ..modules.site_log_info import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        period = {
            key: reports.seconds(arguments[key], f"site_log_{key}") for key in ("since", "until") if arguments[key]
        }
        with connect(arguments["site"], self.say) as site:
            entries, hours = list(site.service.log(**period)), reports.node_hours(site, period)
        changed = False
        if arguments["file"]:
            changed = files.write_document(self.path(arguments["file"]), {"entries": entries, "node_hours": hours})
        else:
            self.say(*reports.log_lines(entries))
        self.say(*(f"{project}: {total:.2f} node-hours" for project, total in hours.items()))
        return {"changed": changed, "node_hours": hours}
