# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Sets up the cluster that runs the site's machines."""

DOCUMENTATION = """
module: gateway_cluster
short_description: Set up the cluster that runs the site's machines (private)
description:
  - It sets the fences, stops the machines of projects that have left, and removes images that no machine uses.
author: The Bolted maintainers (!UNKNOWN)
extends_documentation_fragment:
  - bolted.metal.kind.host
  - bolted.metal.kind.private
options:
  image:
    description: The id of the gateways' image.
    type: str
    required: true
  settings:
    description: The digest of each machine's settings.
    type: dict
    required: true
  upload:
    description: A file on the host that holds the image, which is put into Ceph and then removed.
    type: path
"""

EXAMPLES = """
- name: Set up the cluster that runs the site's machines
  bolted.metal.gateway_cluster:
    image: 5f1c09ab77e2
    settings: {physics: 9f2c}
"""

RETURN = """
due:
  description: The projects whose machines are not known to run as they should.
  type: list
  returned: success
new:
  description: Those of them that have no machine yet.
  type: list
  returned: success
settled:
  description: Whether the machines of projects that have left are known to have stopped.
  type: bool
  returned: success
has_image:
  description: Whether Ceph has the image.
  type: bool
  returned: success
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.machines import disks, pacemaker, resources
from ..module_utils.machines.machine import Described
from ..module_utils.machines.status import ClusterError, is_settled


def main() -> None:
    module = AnsibleModule({
        "image": {"type": "str", "required": True}, "settings": {"type": "dict", "required": True},
        "upload": {"type": "path"},
    }, supports_check_mode=True)  # fmt: skip
    image, upload, site = module.params["image"], module.params["upload"], Described.read(module.params["image"])
    try:
        if (changed := pacemaker.configure(site, only_looking=module.check_mode)) and not module.check_mode:
            pacemaker.settle()
        in_use, settled = resources.files(pacemaker.configuration()), is_settled()
    except ClusterError as error:
        module.fail_json(msg=str(error))
    with disks.connected() as ceph:
        if upload and not module.check_mode and not ceph.has_image(image):
            ceph.add_image(image, Path(upload))
            Path(upload).unlink()
        if (has_image := ceph.has_image(image)) and not module.check_mode:
            changed |= ceph.drop_unused_images([image])
        due = [
            name
            for name, one in site.machines.items()
            if str(one.file) not in in_use or not ceph.is_confirmed(one, module.params["settings"][name])
        ]
    changed |= bool(upload) or (module.check_mode and bool(due))
    new = sorted(site.machines.keys() - {Path(one).name.partition(".")[0] for one in in_use})
    module.exit_json(changed=changed, due=due, new=new, has_image=has_image, settled=settled)


if __name__ == "__main__":
    main()
