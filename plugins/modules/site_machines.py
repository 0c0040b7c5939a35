# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action of the same name."""

DOCUMENTATION = """
module: site_machines
short_description: Do the controller's part in deploying machines (private)
description:
  - C(fit) checks that they fit in O(memory). C(await) waits for the one of O(project) to run with its settings.
  - C(hand_over) notes that its old host has stopped, and C(move_in) gives it that host's state.
  - C(forget) frees the numbers and addresses of the machines that have been stopped.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.kind.controller
  - bolted.metal.kind.private
options:
  folder:
    description: The provider's folder for this site.
    type: path
    required: true
  step:
    description: What to do.
    type: str
    choices: [fit, await, hand_over, move_in, forget]
    required: true
  project:
    description: The machine's project.
    type: str
  may_be_dead:
    description: Whether the provider lets a move go on without the old host's state.
    type: bool
    default: false
  memory:
    description: The MiB that each host has for machines.
    type: dict
"""

EXAMPLES = """
- name: Do the controller's part in deploying machines
  bolted.metal.site_machines:
    folder: site
    step: await
    project: physics
"""

RETURN = """
{}
"""
