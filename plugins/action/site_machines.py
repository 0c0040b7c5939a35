"""Do the controller's part in deploying machines."""

from typing import Any

from ..module_utils.site import machine_login, machines
from ..module_utils.site.state import StateFolder
from ..modules.site_machines import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        folder, project = StateFolder(self.path(arguments["folder"])), arguments["project"]
        match arguments["step"]:
            case "fit":
                for line in machines.check_room(folder, arguments["memory"]):
                    self.warn(line)
            case "await":
                machine_login.await_settings(folder, project)
            case "hand_over":
                machines.hand_over(folder, project)
            case "move_in":
                machine_login.move_in(folder, project, arguments["may_be_dead"])
            case "forget":
                machines.forget_stopped(folder)
        return {"changed": folder.changed}
