# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Lets a host run any of the site's machines."""

DOCUMENTATION = """
module: gateway_host
short_description: Let a host run any of the site's machines (private)
description:
  - It waits for the cluster, offers its memory, and gives libvirt each machine's definition, account and key.
  - It removes those of machines that Pacemaker no longer has.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.kind.host
  - bolted.metal.kind.private
options:
  host:
    description: The host's C(accelerator), C(apparmor) and C(datapath).
    type: dict
    required: true
  image:
    description: The id of the gateways' image.
    type: str
    required: true
  name:
    description: This host's name.
    type: str
    required: true
  memory:
    description: The MiB that it has for machines.
    type: int
    required: true
"""

EXAMPLES = """
- name: Let a host run any of the site's machines
  bolted.metal.gateway_host:
    host: {accelerator: kvm, apparmor: true, datapath: system}
    image: 5f1c09ab77e2
    name: gw1
    memory: 63488
"""

RETURN = """
{}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.machines import domains, pacemaker, resources
from ..module_utils.machines.machine import Described, Host
from ..module_utils.machines.status import ClusterError


def main() -> None:
    module = AnsibleModule({
        "host": {"type": "dict", "required": True}, "image": {"type": "str", "required": True},
        "name": {"type": "str", "required": True}, "memory": {"type": "int", "required": True},
    }, supports_check_mode=True)  # fmt: skip
    given, site = module.params, Described.read(module.params["image"])
    try:
        pacemaker.await_joined(given["name"])
        in_use = resources.files(pacemaker.configuration())
        changed = domains.install(site, Host(**given["host"]), given["image"], in_use, module.check_mode)
        changed |= pacemaker.offer_memory(given["name"], given["memory"], module.check_mode)
    except ClusterError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=changed)


if __name__ == "__main__":
    main()
