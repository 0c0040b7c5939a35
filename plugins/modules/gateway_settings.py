# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action of the same name."""

DOCUMENTATION = """
module: gateway_settings
short_description: Pack what makes a clone into one project's gateway (private)
description:
  - It reads the secrets from files, and writes the settings to the site's folder.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.kind.controller
  - bolted.metal.kind.private
options:
  folder:
    description: The provider's folder for this site.
    type: path
    required: true
  machine:
    description: The machine, as the site's facts have it.
    type: dict
    required: true
  texts:
    description: The daemons' configuration and units, by path.
    type: dict
    required: true
  secrets:
    description: The files on the controller that hold the rest, by their paths on the gateway.
    type: dict
    required: true
  units:
    description: What each unit reads.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Pack what makes a clone into one project's gateway
  bolted.metal.gateway_settings:
    folder: site
    machine: {}
    texts: {}
    secrets: {}
    units: {}
"""

RETURN = """
digest:
  description: The settings' SHA-256.
  type: str
  returned: success
"""
