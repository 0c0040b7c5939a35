# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Moves a host's machines to the others."""

DOCUMENTATION = """
module: gateway_host_drain
short_description: Move a host's machines to the others (private)
description:
  - It refuses if they would not fit there, and waits until they have moved.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.kind.host
  - bolted.metal.kind.private
options:
  name:
    description: The host.
    type: str
    required: true
  done:
    description: Let the host take machines again.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Move a host's machines to the others
  bolted.metal.gateway_host_drain:
    name: gw1
"""

RETURN = """
gateways:
  description: The host of each project's gateway afterwards.
  type: dict
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.machines import pacemaker, status


def drain(name: str, done: bool, only_looking: bool) -> bool:
    now = status.read()
    if name not in now["hosts"]:
        raise status.ClusterError(f"{name[:80]!r} is no gateway host: choose from {', '.join(now['hosts'])}")
    if not done and (left := status.stranded(now, name)):
        raise status.ClusterError(
            f"the other hosts have no room for the gateway of {', '.join(left)}, so nothing was moved: "
            "add a host, or bring one back first"
        )
    standby, wanted = ("crm_attribute", f"--node={name}", "--name=standby"), "off" if done else "on"
    if (changed := status.run(*standby, "--query", "--quiet", "--default=off").strip() != wanted) and not only_looking:
        status.run(*standby, f"--update={wanted}")
    if not only_looking:
        pacemaker.settle()
    return changed


def main() -> None:
    module = AnsibleModule(
        {"name": {"type": "str", "required": True}, "done": {"type": "bool", "default": False}},
        supports_check_mode=True,
    )
    try:
        changed = drain(module.params["name"].strip(), module.params["done"], module.check_mode)
        gateways = {name: one["host"] for name, one in status.read()["gateways"].items()}
    except status.ClusterError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=changed, gateways=gateways)


if __name__ == "__main__":
    main()
