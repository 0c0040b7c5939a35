"""Carry out one step of a node's qualification."""

from contextlib import nullcontext
from typing import Any

from ..module_utils import check_mode, values
from ..module_utils.client.site import connect
from ..module_utils.enclave.state import lock, record
from ..module_utils.errors import BoltedError
from ..module_utils.provider import enrolment, inspection
from ..module_utils.provider.endorsement import Roots
from ..module_utils.provider.qualification import Qualification
from ..modules.site_qualification import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result

LOCKS = {"enrolment": inspection.ENROLMENT, "refusal": inspection.RECOVERY, "recovery": inspection.RECOVERY}


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        names, step = values.nodes(arguments["node"], "site_qualify_node"), arguments["step"]
        if len(names) != 1:
            raise BoltedError("site_qualify_node must name one free node: node_list shows them")
        if clashes := arguments["clashes"]:
            raise BoltedError(f"site_qualify makes an enclave of its own, so leave out {', '.join(clashes)}")
        choices = enrolment.Choices(
            Roots.chosen(arguments["ek_roots"]) if step in ("begin", "enrolment") else None,
            applications=enrolment.applications(arguments["applications"]),
        )
        if check_mode.skips(f"enrol {names[0]}, admit, release, refuse and recover it, and write a report"):
            return {"changed": True}
        held = lock.held(LOCKS[step], self.playbook) if step in LOCKS else nullcontext()
        with held, connect(arguments["site"], self.say) as site:
            run = Qualification(site, names[0], self.path(arguments["report"]), choices, self.warn)
            if step == "begin":
                run.begin(arguments["text"])
            elif step == "failure":
                run.close_step(arguments["text"] or "it gave no reason")
            elif step == "end":
                run.end()
            else:
                run.perform(step)
        return {
            "changed": True,
            "enclave": run.enclave,
            "node": run.name,
            "has_enclave": bool(record.find(run.enclave)),
        }
