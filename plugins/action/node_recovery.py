"""Undo what tenants left on rejected nodes, and free those that pass the gate."""

from typing import Any

from ..module_utils import values
from ..module_utils.client.site import connect
from ..module_utils.enclave.state import lock
from ..module_utils.provider import inspection, recovery
from ..modules.node_recovery import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        names = values.nodes(arguments["nodes"], "node_recover_nodes' node")
        with lock.held(inspection.RECOVERY, self.playbook), connect(arguments["site"], self.say) as site:
            return inspection.summary(*recovery.recover(site, names, arguments["wipe_disks"]))
