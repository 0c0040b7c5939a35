# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Makes RBD pools and cephx users."""

import configparser
import json
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: ceph_access
short_description: Make RBD pools, and import the cephx users that may use them
description:
  - Keys are read from files on the host, so they are in no task's arguments. Nothing is ever deleted.
author: The Bolted maintainers
requirements: [python3-rados]
options:
  pools:
    description: The pools.
    type: list
    elements: str
    required: true
  keyrings:
    description: A folder of keyrings, each with its user's capabilities.
    type: path
    required: true
"""

EXAMPLES = """
- name: Make the projects' pools and users
  bolted.metal.ceph_access:
    pools: [bolted-physics]
    keyrings: /etc/ceph/projects
"""

RETURN = """
{}
"""


def main() -> None:
    module = AnsibleModule({
        "pools": {"type": "list", "elements": "str", "required": True},
        "keyrings": {"type": "path", "required": True, "no_log": False},
    })  # fmt: skip
    try:
        import rados
    except ImportError:
        module.fail_json(msg="the Python library rados is missing on this host: run 'apt-get install python3-rados'")
    changed = False
    with rados.Rados(conffile="/etc/ceph/ceph.conf") as cluster:

        def ask(prefix: str, data: bytes = b"", **arguments: str) -> Any:
            status, output, error = cluster.mon_command(
                json.dumps({"prefix": prefix, "format": "json", **arguments}), data
            )
            if status:
                module.fail_json(msg=f"ceph {prefix}: {error}")
            return json.loads(output or "null")

        ready = {pool["pool_name"] for pool in ask("osd dump")["pools"] if "rbd" in pool["application_metadata"]}
        for pool in sorted(set(module.params["pools"]) - ready):
            ask("osd pool create", pool=pool)
            ask("osd pool application enable", pool=pool, app="rbd")
            changed = True

        known = {
            user["entity"]: {
                "key": user["key"],
                **{f"caps {daemon}": f'"{cap}"' for daemon, cap in user["caps"].items()},
            }
            for user in ask("auth ls")["auth_dump"]
        }
        for path in sorted(Path(module.params["keyrings"]).glob("*.keyring")):
            keyring = configparser.ConfigParser()
            keyring.read(path)
            if any(known.get(user) != dict(keyring[user]) for user in keyring.sections()):
                ask("auth import", path.read_bytes())
                changed = True
    module.exit_json(changed=changed)


if __name__ == "__main__":
    main()
