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
  - Keys are read from files on the host, so they are in no task's arguments. No pool is ever deleted.
  - A user whose name starts with C(bolted-) is removed if the keyring lacks it.
author: The Bolted maintainers
requirements: [python3-rados]
options:
  pools:
    description: Each pool's quota in bytes, or 0 for none.
    type: dict
    required: true
  keyring:
    description: A keyring with every user and its capabilities.
    type: path
    required: true
"""

EXAMPLES = """
- name: Make the projects' pools and users
  bolted.metal.ceph_access:
    pools: {bolted-physics: 0}
    keyring: /etc/ceph/projects.keyring
"""

RETURN = """
{}
"""


def main() -> None:
    module = AnsibleModule({
        "pools": {"type": "dict", "required": True},
        "keyring": {"type": "path", "required": True, "no_log": False},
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

        quotas = {
            pool["pool_name"]: pool["quota_max_bytes"]
            for pool in ask("osd dump")["pools"]
            if "rbd" in pool["application_metadata"]
        }
        for pool, quota in module.params["pools"].items():
            if pool not in quotas:
                ask("osd pool create", pool=pool)
                ask("osd pool application enable", pool=pool, app="rbd")
            if quotas.get(pool, 0) != quota:
                ask("osd pool set-quota", pool=pool, field="max_bytes", val=str(quota))
            changed |= quotas.get(pool) != quota

        known = {
            user["entity"]: {
                "key": user["key"],
                **{f"caps {daemon}": f'"{cap}"' for daemon, cap in user["caps"].items()},
            }
            for user in ask("auth ls")["auth_dump"]
        }
        path, keyring = Path(module.params["keyring"]), configparser.ConfigParser()
        keyring.read(path)
        if any(known.get(user) != dict(keyring[user]) for user in keyring.sections()):
            ask("auth import", path.read_bytes())
            changed = True
        for user in known.keys() - keyring.sections():
            if user.startswith("client.bolted-"):
                ask("auth rm", entity=user)
                changed = True
    module.exit_json(changed=changed)


if __name__ == "__main__":
    main()
