# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action of the same name."""

DOCUMENTATION = """
module: enclave_step
short_description: Take an enclave's nodes through one step (private)
description:
  - Works on all the nodes that are ready for the step, and passes over the others, so leaving a step out admits nobody.
  - A node that a step refuses is turned away at once, and the rest go on. M(bolted.metal.enclave_plan) must come first.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.kind.controller
  - bolted.metal.kind.private
options:
  name:
    description: The enclave.
    type: str
    required: true
  step:
    description:
      - V(take), V(power_on), V(judge), V(keylime), V(deliver), V(join) and V(launch) admit nodes, in that order.
      - V(update) gives running members the current SSH keys and secrets.
      - V(mount) has them mount the current shares, and deletes those that were named for that.
      - V(contain) has running members start, change and stop their containers.
      - V(attach) makes, grows, moves and deletes volumes.
      - V(rescue) stops members, and changes which system they boot. V(restore) stops them, and restores a snapshot.
      - V(told) records that the tenant's hook has heard of every revocation so far.
      - V(stop) shuts leaving members down. V(scrub), or V(free) in an open enclave, then hands their nodes back.
      - V(restart) stops O(members) and plans their admission.
      - V(close) gives up an empty enclave's VLAN, and V(delete) its disks and keys too.
      - V(settle) removes leftover airlocks. V(unlock) ends the run.
    type: str
    required: true
    choices: [take, power_on, judge, keylime, deliver, join, launch, update, mount, told, attach, rescue, restore,
              contain, stop, scrub, free, restart, close, delete, settle, unlock]
  members:
    description: The members to restart.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Judge the evidence of every node that has answered
  bolted.metal.enclave_step:
    name: research
    step: judge
"""

RETURN = """
nodes:
  description: The nodes that are still on their way in.
  type: list
  returned: success
cleared:
  description: The nodes that may be given keys.
  type: list
  returned: success
admitted:
  description: After V(launch), the members that have been admitted, once no other is past its firmware.
  type: list
  returned: success
containing:
  description: How many running members lack their current containers.
  type: int
  returned: success
waiting:
  description: The members that the run has yet to admit.
  type: list
  returned: success
running_on:
  description: The members that were to stop, and are not known to have.
  type: list
  returned: success
behind:
  description: At the same times, how many running members lack the current SSH keys.
  type: int
  returned: success
more:
  description: After V(launch), whether another wave has work to do.
  type: bool
  returned: success
ssh_config:
  description: The path of the enclave's C(ssh_config).
  type: str
  returned: success
"""
