# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action of the same name."""

DOCUMENTATION = """
module: enclave_guest
short_description: Name a guest of a member, or remove it (private)
description:
  - It holds the enclave's lock while it works, so hosts must take turns. The next create does the rest.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.kind.controller
  - bolted.metal.kind.private
options:
  enclave:
    description: The enclave.
    type: raw
    required: true
  member:
    description: The member.
    type: str
    required: true
  settings:
    description: The C(guest_) variables, without their prefix.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Remove a guest
  bolted.metal.enclave_guest:
    enclave: research
    member: research-1
    settings: {name: web, state: absent}
"""

RETURN = """
{}
"""
