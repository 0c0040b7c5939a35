# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Sets ports of an Open vSwitch bridge."""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.switch import ovs

DOCUMENTATION = """
module: ovs_ports
short_description: Set the VLANs of Open vSwitch ports in one transaction
description:
  - The Open vSwitch driver of the role C(bolted.metal.switch).
author: The Bolted maintainers
options:
  bridge:
    description: The bridge.
    type: str
    required: true
  ports:
    description: Each port's C(mode), which is C(shut), C(access) or C(trunk), and its C(vlans).
    type: dict
    required: true
"""

EXAMPLES = """
- name: Put a port on VLAN 100 alone
  bolted.metal.ovs_ports:
    bridge: br-bolted
    ports:
      swp1: {mode: access, vlans: [100]}
"""

RETURN = """
ports:
  description: The same ports, as read back afterwards.
  type: dict
  returned: success
"""


def main() -> None:
    options = {"bridge": {"type": "str", "required": True}, "ports": {"type": "dict", "required": True}}
    module = AnsibleModule(options, supports_check_mode=True)
    wanted, vsctl = module.params["ports"], [module.get_bin_path("ovs-vsctl", required=True), "--timeout=30"]

    def run(arguments: list[str]) -> str:
        return str(module.run_command([*vsctl, *arguments], check_rc=True, expand_user_and_vars=False)[1])

    try:
        commands = ovs.commands(module.params["bridge"], ovs.parse(run(ovs.LISTING), list(wanted)), wanted)
    except ValueError as error:
        module.fail_json(msg=str(error))
    if commands and not module.check_mode:
        run(commands)
    module.exit_json(changed=bool(commands), ports=ovs.parse(run(ovs.LISTING), list(wanted)))


if __name__ == "__main__":
    main()
