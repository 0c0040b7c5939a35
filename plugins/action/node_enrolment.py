"""Learn nodes' endorsement keys, baselines and hardware by booting them."""

from typing import Any

from ..module_utils import values
from ..module_utils.client.site import connect
from ..module_utils.enclave.state import lock
from ..module_utils.provider import bios_encryption, endorsement, enrolment, inspection
from ..modules.node_enrolment import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        names = values.nodes(arguments["nodes"], "node_enrol_nodes' node")
        choices = enrolment.Choices(
            endorsement.Roots.chosen(arguments["ek_roots"]),
            arguments["new_tpm"],
            bios_encryption.parse(arguments["memory_encryption"]),
            enrolment.applications(arguments["applications"]),
        )
        with lock.held(inspection.ENROLMENT, self.playbook), connect(arguments["site"], self.say) as site:
            return inspection.summary(*enrolment.enrol(site, names, choices, self.warn))
