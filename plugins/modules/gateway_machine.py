# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Brings one project's machine up to date."""

DOCUMENTATION = """
module: gateway_machine
short_description: Bring one project's machine up to date (private)
description:
  - With O(settings), it makes the disks and has Pacemaker start or replace the machine.
  - With O(confirmed), it notes that the machine works, and removes the system that it had before.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.kind.host
  - bolted.metal.kind.private
options:
  image:
    description: The id of the gateways' image.
    type: str
    required: true
  project:
    description: The machine's project.
    type: str
    required: true
  settings:
    description: A file on the host that holds the machine's settings. It is removed.
    type: path
  confirmed:
    description: The digest of the settings that the machine runs with.
    type: str
"""

EXAMPLES = """
- name: Bring one project's machine up to date
  bolted.metal.gateway_machine:
    image: 5f1c09ab77e2
    project: physics
    confirmed: 9f2c
"""

RETURN = """
replaced:
  description: Whether the machine was started with another definition than it had.
  type: bool
  returned: success
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.machines import disks, pacemaker, status
from ..module_utils.machines.machine import Described


def main() -> None:
    module = AnsibleModule({
        "image": {"type": "str", "required": True}, "project": {"type": "str", "required": True},
        "settings": {"type": "path"}, "confirmed": {"type": "str"},
    }, required_one_of=[("settings", "confirmed")], supports_check_mode=True)  # fmt: skip
    if module.check_mode:
        module.exit_json(changed=True, replaced=False)
    name, site = module.params["project"], Described.read(module.params["image"])
    with disks.connected() as ceph:
        if module.params["confirmed"]:
            ceph.confirm(site.machines[name], module.params["confirmed"])
            module.exit_json(changed=True, replaced=False)
        ceph.prepare(site.machines[name], Path(module.params["settings"]).read_bytes())
        Path(module.params["settings"]).unlink()
    try:
        replaced = pacemaker.configure(site, name)
        if not status.read()["gateways"][name]["host"] and not replaced:
            status.run("crm_resource", "--cleanup", f"--resource=gateway.{name}")
        pacemaker.settle()
        if not status.read()["gateways"][name]["host"]:
            raise status.ClusterError(f"no host started the gateway of {name}: see 'crm_mon -1' on a gateway host")
    except status.ClusterError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=True, replaced=replaced)


if __name__ == "__main__":
    main()
