"""Scrub and attest rejected nodes, and free those that pass."""

from typing import Any

from ..module_utils import values
from ..module_utils.client.site import connect
from ..module_utils.lifecycle import lock, provider
from ..modules.node_recovery import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        names = values.names(arguments["nodes"], "node_recover_nodes' node")
        with lock.held(provider.RECOVERY, self.playbook), connect(arguments["site"], self.say) as site:
            return provider.summary(*provider.recover(site, names))
