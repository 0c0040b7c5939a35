# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action of the same name."""

DOCUMENTATION = """
module: site_audit
short_description: Compare the switches and BMCs with the database (private)
description:
  - For the provider. It names each difference, and fails if any is left.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.site
  - bolted.metal.kind.controller
  - bolted.metal.kind.private
options:
  repair:
    description: First put right what the service can. Ports that the inventory does not name are never touched.
    type: bool
    default: false
  html:
    description: A file to write the findings, racks, ports, VLANs and leases to, as one self-contained page.
    type: path
  gateway_hosts:
    description: What M(bolted.metal.gateway_cluster_info) returned on each gateway host.
    type: dict
    default: {}
"""

EXAMPLES = """
- name: Compare the switches and BMCs with the database
  bolted.metal.site_audit:
    repair: true
"""

RETURN = """
findings:
  description: What is left, each with C(subject), C(message) and C(repairable).
  type: list
  returned: success
"""
