# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action of the same name."""

DOCUMENTATION = """
module: gateway_image
short_description: Build the image that gateways are cloned from (private)
description:
  - Needs root. An image that was built from the same parts is kept.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.kind.controller
  - bolted.metal.kind.private
options:
  output:
    description: The folder to write.
    type: path
    required: true
  parts:
    description: What the role gateway installs.
    type: dict
    required: true
  firmware:
    description: The files of the firmware, by their names on a gateway.
    type: dict
    required: true
  mirror:
    description: The URL of a Debian mirror.
    type: str
  build:
    description: If false, only check that the image is there and current.
    type: bool
    default: true
"""

EXAMPLES = """
- name: Build the image that gateways are cloned from
  bolted.metal.gateway_image:
    output: gateway
    parts: {}
    firmware: {}
"""

RETURN = """
id:
  description: What tells this image from any other.
  type: str
  returned: success
folder:
  description: Where it is.
  type: str
  returned: success
"""
