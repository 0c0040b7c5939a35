"""One sealed enclave with shares. The tests share its boots, so the files run in the order of their names."""

import json

import pytest
from harness import observe
from harness.files import SHARES
from harness.tenants import Enclave, play

from emulator.paths import LOGS


@pytest.fixture(scope="session")
def seen():
    """The secret that the enclave is given, and what its creation printed and sent."""
    return {"secret": "a {{ secret }} of the clinic's\n"}


@pytest.fixture(scope="session")
def ward(seen, tmp_path_factory):
    ward = Enclave(
        "clinic",
        "ward",
        "node1",
        "node3",
        profile="sealed",
        require_memory_encryption=False,
        disk_size="1G",
        shares=SHARES,
    )
    play("clinic", "node_accept", node_accept_nodes=["node1", "node3"]).succeeded()
    seen["console"] = (LOGS / "node1-console.log").stat().st_size
    given = tmp_path_factory.mktemp("sealed") / "secrets.yml"
    given.write_text(f"enclave_secrets: {{token: !unsafe {json.dumps(seen['secret'])}}}")
    try:
        with observe.captured("node1", "ip and not esp and not port 80") as capture:
            seen["output"] = ward.run("create", "-vvvv", "-e", f"@{given}").succeeded().output
            seen["clear"] = capture()
        yield ward
    finally:
        ward.delete()
    assert observe.disks("clinic") == []
