"""Give a gateway the enclaves that this controller remembers."""

from typing import Any

from ..module_utils.airlock import tenant_trust
from ..module_utils.client.site import connect
from ..module_utils.enclave.commands import restore_gateway
from ..modules.gateway_restore import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        with connect(arguments["site"], self.say) as site:
            recorded = tenant_trust.record_gateway(site.config, self.path(arguments["firmware"]))
            restored = restore_gateway.restore(site, self.playbook)
        return {"changed": recorded or bool(restored), "restored": restored}
