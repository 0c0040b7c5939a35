# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Lists the members of this controller's enclaves."""

import shlex
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin

from ..module_utils import files, values
from ..module_utils.client.home import home
from ..module_utils.enclave.state.enclave import enclave_folder
from ..module_utils.enclave.steps.observation import ADMITTED
from ..module_utils.errors import BoltedError

DOCUMENTATION = """
name: enclave
short_description: The admitted members of Bolted enclaves
description:
  - Lists the members that each C(status.json) in E(BOLTED_HOME) shows as admitted, reached through the gateway and
    known by their pinned host keys. Run C(enclave_status) to refresh those files.
  - It warns of each member that has a node and is left out.
  - Members are grouped by enclave, with underscores for hyphens, and as C(trusted) or C(unattested). Those in
    one of an enclave's groups are also in C(ENCLAVE_GROUP). Guests are in C(ENCLAVE_guests),
    and not in the enclave's own group.
  - The file's name must end in C(bolted.yml) or C(bolted.yaml).
author: The Bolted maintainers (!UNKNOWN)
options:
  plugin:
    description: This plugin's name.
    type: str
    required: true
    choices: [bolted.metal.enclave]
  enclaves:
    description: The enclaves to list. The default is all.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
plugin: bolted.metal.enclave
enclaves: [research]
"""


class InventoryModule(BaseInventoryPlugin):
    NAME = "bolted.metal.enclave"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith(("bolted.yml", "bolted.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        self._read_config_data(path)
        try:
            known = sorted(file.parent.name for file in (home() / "enclaves").glob("*/status.json"))
            for name in [values.choice(one, "the enclave", known) for one in self.get_option("enclaves")] or known:
                self._add(name)
        except BoltedError as error:
            raise AnsibleParserError(str(error)) from None

    def _add(self, name: str) -> None:
        if name in (*ADMITTED, "all", "ungrouped"):  # its members must not pass for the group of that name
            group = self.inventory.add_group(f"enclave_{name}")
        else:
            group = self.inventory.add_group(name.replace("-", "_"))
        for member in files.read_document(enclave_folder(name) / "status.json")["members"]:
            if member["trust"] in ADMITTED and member["state"] == "allocated":
                own = f"{group}_{member['group'].replace('-', '_')}" if member["group"] else group
                groups = [f"{group}_guests"] if member.get("host") else [group, own]
                for parent in map(self.inventory.add_group, (*groups, member["trust"])):
                    self.inventory.add_host(member["name"], parent)
                variables = {
                    "ansible_user": "root",
                    "ansible_host_key_checking": True,
                    "ansible_ssh_common_args": shlex.join(["-F", str(enclave_folder(name) / "ssh_config")]),
                    "bolted_enclave": name,
                    "bolted_host": member.get("host"),
                    **{f"bolted_{key}": member[key] for key in ("group", "site", "node", "address", "trust")},
                }
                for key, value in variables.items():
                    self.inventory.set_variable(member["name"], key, value)
            else:
                why = f"{member['trust']}: {member['reason']}" if member["reason"] else member["state"]
                self.display.warning(f"{member['name']} is left out of the inventory, since it is {why}")
