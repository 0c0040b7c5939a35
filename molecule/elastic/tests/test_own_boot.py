"""A tenant's own kernel, initrd and command line, after the gate."""

import base64
import re
import subprocess
from pathlib import Path

from harness import observe, store
from harness.tenants import play

from ansible_collections.bolted.metal.plugins.module_utils.image import cpio

INIT = b"""#!/bin/sh
read -r member < /bolted/member.json
echo "my own init, $greeting, on ${member%%machine_id*}"
while :; do read -r line; done
"""


def test_the_tenants_own_system_is_launched_with_no_disk(enclave, tmp_path):
    with store.warden("physics") as call:
        kernel = call("boot_file", digest=call("images")["debian"]["kernel"]["sha256"])
    (tmp_path / "kernel").write_bytes(base64.b64decode(kernel))
    shell = ["/bin/sh", *re.findall(r"/\S+", subprocess.check_output(["ldd", "/bin/sh"], text=True))]
    (tmp_path / "base").write_bytes(cpio.archive({path[1:]: Path(path).read_bytes() for path in shell}))
    (tmp_path / "init").write_bytes(cpio.archive({"init": INIT}, devices={"dev/console": (5, 1)}))
    launch = {
        "kernel": str(tmp_path / "kernel"),
        "initrd": [str(tmp_path / "base"), str(tmp_path / "init")],
        "cmdline": "console=ttyS0 quiet greeting=hello",
    }
    mine = enclave("physics", "mine", "node1", image=None, launch=launch)

    assert "its TPM proves known firmware" in mine.run("create").succeeded().text
    assert mine.placed == {"mine-1": ("node1", "trusted")}
    said = 'my own init, hello, on {"format": 1, "name": "mine-1"'
    observe.eventually(lambda: said in play("physics", "node_console", node_console_node="mine-1").text, 180)
    assert observe.vlans()["node1"] == {mine.record["vlan"]}
    assert observe.targets("physics") == [] and "mine-1" not in observe.disks("physics")
    assert mine.run("create").succeeded().changed == 0
    mine.run("release").failed("add -e enclave_force_off=mine-1")
    assert "power:1" in observe.chassis("node1")
