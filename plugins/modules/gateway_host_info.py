# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Says why a host cannot run gateways."""

DOCUMENTATION = """
module: gateway_host_info
short_description: Say why a host cannot run gateways (private)
description:
  - With O(fences), it asks each other host's fence devices for the power instead. It changes nothing.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.kind.host
  - bolted.metal.kind.private
options:
  host:
    description: The host's C(accelerator), C(apparmor) and C(datapath).
    type: dict
    required: true
  trunk:
    description: The NICs of its trunk.
    type: list
    elements: str
    required: true
  addresses:
    description: The addresses that machines may have.
    type: list
    elements: str
    required: true
  peers:
    description: The names of all the gateway hosts.
    type: list
    elements: str
    required: true
  name:
    description: This host's name.
    type: str
    required: true
  memory:
    description: The memory that it offers to machines, if not all that it can spare.
    type: str
  fences:
    description: Each host's fence devices, as JSON.
    type: str
"""

EXAMPLES = """
- name: Say why a host cannot run gateways
  bolted.metal.gateway_host_info:
    host: {accelerator: kvm, apparmor: true, datapath: system}
    trunk: [eno2]
    addresses: [192.0.2.100]
    peers: [gw1, gw2]
    name: gw1
"""

RETURN = """
memory:
  description: The MiB that it has for machines.
  type: int
  returned: success
"""

import json

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import values
from ..module_utils.errors import BoltedError
from ..module_utils.machines import fitness, pacemaker
from ..module_utils.machines.machine import Host


def main() -> None:
    words = {"type": "list", "elements": "str", "required": True}
    module = AnsibleModule({
        "host": {"type": "dict", "required": True}, "trunk": words, "addresses": words, "peers": words,
        "name": {"type": "str", "required": True}, "memory": {"type": "str"}, "fences": {"type": "str", "no_log": True},
    }, supports_check_mode=True)  # fmt: skip
    given, memory = module.params, fitness.memory() - fitness.RESERVED
    problems = list(fitness.problems(Host(**given["host"]), given["trunk"], given["addresses"], given["peers"]))
    try:
        if given["memory"] and (memory := values.size(given["memory"], "gateway_host_memory") >> 20) > fitness.memory():
            problems.append(f"gateway_host_memory is more than its {fitness.memory()} MiB: lower that")
    except BoltedError as error:
        problems.append(str(error))
    problems += [
        f"it cannot fence {peer} by {device['agent']} at {device['ip']}: correct that gateway_host_fence ({why})"
        for peer, devices in json.loads(given["fences"] or "{}").items()
        for device in devices
        if peer != given["name"] and (why := pacemaker.why_no_fence(device))
    ]
    if problems:
        module.fail_json(msg="\n".join(f"{given['name']} cannot run gateways: {one}" for one in problems))
    module.exit_json(changed=False, memory=memory)


if __name__ == "__main__":
    main()
