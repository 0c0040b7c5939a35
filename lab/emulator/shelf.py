"""More light nodes, put into a lab that is up."""

import sys

from . import bmcs, cabling, controller, inventory, plan, switches
from .paths import RUN, LabError
from .processes import run, start

# How many of those in the plan have come that far.
CABLED, ENROLLED = RUN / "shelf-cabled", RUN / "shelf-enrolled"


def check_ports(kind: str, count: int) -> None:
    if count and kind != "ovs":
        raise LabError(f"the {kind} switches have no ports for more light nodes: use LAB_SWITCH=ovs, or a new lab")


def lacks(count: int) -> bool:
    return count > plan.count(ENROLLED)


def _cable(count: int) -> None:
    cabled = plan.count(CABLED)
    if cabled != len(plan.shelf()):
        raise LabError("the cabling of light nodes stopped half-way: run 'make lab-down' first")
    if count > cabled:
        plan.SHELF.write_text(str(count))
        plan.variables.cache_clear()
        run(*controller.in_lab(), sys.executable, "-m", "emulator.shelf", *list(plan.shelf())[cabled:])
        CABLED.write_text(str(count))


def add(count: int) -> None:
    """Cable, deploy and enrol those that the lab lacks. After a playbook failed, the next call carries on."""
    if not lacks(count):
        return
    check_ports(switches.fitted() or "ovs", count)
    _cable(count)
    names = list(plan.shelf())
    inventory.write()
    controller.playbook("provider", "site_deploy", "--limit=localhost,bolted_switches,bolted_isolation")
    controller.playbook("provider", "node_enrol", node_enrol_nodes=names[plan.count(ENROLLED) :])
    controller.playbook("provider", "baseline_publish")
    ENROLLED.write_text(str(len(names)))


if __name__ == "__main__":
    start("serial", "nsenter", "--net=/run/netns/bmcs", sys.executable, "-m", "emulator.serial", *sys.argv[1:])
    for name in sys.argv[1:]:
        cabling.cable(name)
        bmcs.rack(name)
