# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action of the same name."""

DOCUMENTATION = """
module: enclave_plan
short_description: Check a request, lock the enclave, and plan the run (private)
description:
  - Bad input stops here, before any node is taken. The lock lasts until the step C(unlock), or the end of the playbook.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.site
  - bolted.metal.kind.controller
  - bolted.metal.kind.private
options:
  intent:
    description: What the run is for. V(dry_run) is done at once, and takes no lock.
    type: str
    required: true
    choices: [create, rescue, release, reboot, snapshot, dry_run]
  settings:
    description: The C(enclave_) variables by their full names. An unknown one is an error.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Plan an enclave of two
  bolted.metal.enclave_plan:
    intent: create
    settings: {enclave_name: research, enclave_image: debian, enclave_nodes: 2}
"""

RETURN = """
name:
  description: The enclave's name in its clean form.
  type: str
  returned: success
folder:
  description: Where its keys and status are.
  type: str
  returned: success
profile:
  description: The recorded profile, or empty if there is no enclave left to work on.
  type: str
  returned: success
entering:
  description: How many members need to be admitted.
  type: int
  returned: success
leaving:
  description: How many members will give up their nodes.
  type: int
  returned: success
behind:
  description: How many running members lack the current SSH keys or secrets.
  type: int
  returned: success
mounting:
  description: How many running members lack the current shares, and how many shares are to be deleted.
  type: int
  returned: success
attaching:
  description: More than 0 if volumes are to be made, grown, moved or deleted.
  type: int
  returned: success
containing:
  description: How many running members lack their current containers.
  type: int
  returned: success
rescuing:
  description: How many members go into a rescue, or come out of one.
  type: int
  returned: success
hooks:
  description: The file of each of the tenant's hooks, or an empty string.
  type: dict
  returned: success
done:
  description: Whether the run needs no step, and has given up its lock.
  type: bool
  returned: success
untold:
  description: The revocations that the tenant's hook has yet to hear.
  type: list
  returned: success
snapshots:
  description: For V(snapshot), each member's snapshots with their times.
  type: dict
  returned: success
groups:
  description: For a reboot, the members that go together.
  type: list
  returned: success
delete_disks:
  description: Whether the disks are to be deleted.
  type: bool
  returned: success
"""
