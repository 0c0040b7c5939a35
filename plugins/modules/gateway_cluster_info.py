# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Says where the site's machines run."""

DOCUMENTATION = """
module: gateway_cluster_info
short_description: Say where the site's machines run (private)
description:
  - It reads the cluster as this host sees it.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.kind.host
  - bolted.metal.kind.private
options: {}
"""

EXAMPLES = """
- name: Say where the site's machines run
  bolted.metal.gateway_cluster_info:
"""

RETURN = """
status:
  description: The C(hosts) and the C(gateways), or nothing if this host is in no cluster.
  type: dict
  returned: success
filters:
  description: Whether this host has the rules that confine machines.
  type: bool
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.machines import status


def main() -> None:
    module = AnsibleModule({}, supports_check_mode=True)
    try:
        found = dict(status.read())
    except (status.ClusterError, FileNotFoundError):
        found = {}
    rules = module.run_command(["nft", "list", "chain", "inet", "bolted_machines", "forward"])
    module.exit_json(changed=False, status=found, filters="policy drop" in rules[1])


if __name__ == "__main__":
    main()
