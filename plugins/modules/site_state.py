# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action of the same name."""

DOCUMENTATION = """
module: site_state
short_description: Check a site's inventory and prepare its secrets
description:
  - Makes each missing secret in O(folder), with the files that hosts need. It returns no secret.
author: The Bolted maintainers
options:
  folder:
    description: The provider's folder for this site.
    type: path
    required: true
  name:
    description: The site's name.
    type: raw
    required: true
  vlans:
    description: The VLANs that tenants may use.
    type: raw
    required: true
  nodes:
    description: The servers for rent, by name.
    type: dict
    required: true
  projects:
    description: The projects, by name.
    type: dict
    required: true
  hosts:
    description: The inventory's hosts, under C(isolation), C(ceph), C(gateways) and C(switches).
    type: dict
    required: true
  addresses:
    description: Each host's address.
    type: dict
    required: true
  airlock_timeout:
    description: Seconds after which an airlock is taken back.
    type: int
    required: true
"""

EXAMPLES = """
- name: Prepare the site
  ansible.builtin.import_role:
    name: bolted.metal.site
"""

RETURN = """
site:
  description: What the other roles need to know.
  type: dict
  returned: success
"""
