"""Learn nodes' endorsement keys, baselines and hardware by booting them."""

from typing import Any

from ..module_utils import values
from ..module_utils.client.site import connect
from ..module_utils.enclave.state import lock
from ..module_utils.errors import BoltedError
from ..module_utils.provider import bios_encryption, endorsement, enrolment, inspection
from ..modules.node_enrolment import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        names, given = values.nodes(arguments["nodes"], "node_enrol_nodes' node"), (arguments["ek_roots"] or "").strip()
        if not given:
            raise BoltedError(
                "set node_enrol_ek_roots to a folder of your TPM vendors' CA certificates, "
                "or to 'unchecked' to take each endorsement key on trust"
            )
        roots = None if given.lower() == "unchecked" else endorsement.Roots.load(self.path(given))
        encrypt = bios_encryption.parse(arguments["memory_encryption"])
        with lock.held(inspection.ENROLMENT, self.playbook), connect(arguments["site"], self.say) as site:
            return inspection.summary(*enrolment.enrol(site, names, arguments["new_tpm"], roots, self.warn, encrypt))
