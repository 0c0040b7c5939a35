import json
import threading
import time
from types import SimpleNamespace

import pytest

from emulator import redfish, redfish_documents
from isolation import bmc as bmcs
from isolation import survey
from isolation.config import Node
from support import captured

# The NIC that each captured server is cabled by.
MACS = {
    "dell": "b8:3f:d2:90:97:c4",
    "hpe": "50:7c:6f:11:f2:a6",
    "supermicro": "94:6d:ae:91:fb:22",
    None: "52:54:00:00:00:01",
}


def documents(vendor):
    """The manager's own document was not captured. All that is read of it is the link to its protocols."""
    found = [json.loads(path.read_text()) for path in sorted(captured("redfish", vendor).rglob("*.json"))]
    protocols = json.loads(captured("redfish", vendor, "network_protocol.json").read_text())["@odata.id"]
    manager = {"@odata.id": protocols.rstrip("/").rpartition("/")[0], "NetworkProtocol": {"@odata.id": protocols}}
    return [manager, *(one for one in found if "@odata.id" in one)]


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    """The time that the service would wait for a BMC passes at once."""
    slept = []
    monkeypatch.setattr(
        bmcs, "time", SimpleNamespace(sleep=slept.append, monotonic=lambda: time.monotonic() + sum(slept))
    )


@pytest.fixture
def serve(tmp_path):
    """Start a BMC with a vendor's captured documents, or with others. Give it, and the service's client for it."""
    servers = []

    def start(vendor=None, *quirks, served=None, mac=None, **settings):
        def power(on):
            bmc.on = bmc.on if on is None else on
            return bmc.on

        memory, certificate = tmp_path / f"memory{len(servers)}", tmp_path / "bmc.pem"
        pin = redfish.make_certificate(certificate).partition("=")[2].replace(":", "")
        bmc = redfish.Bmc(served or (documents(vendor) if vendor else redfish_documents.own()), power, memory)
        redfish.factory_settings(memory, "bolted", bmc.bios.get("Attributes") or redfish_documents.BIOS)
        bmc.on, bmc.quirks = False, {*filter(None, quirks)}
        bmc.stored = lambda: json.loads(memory.read_text())
        bmc.store = lambda **parts: memory.write_text(json.dumps(bmc.stored() | parts))
        bmc.set = lambda **bios: bmc.store(bios=bmc.stored()["bios"] | bios)
        servers.append(redfish.serve(bmc, ("127.0.0.1", 0), "bolted:secret", certificate))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,)).start()
        login = {"address": "127.0.0.1", "port": servers[-1].server_port, "username": "bolted", "password": "secret"}
        bmc.node = Node.model_validate({
            "nics": [{"mac": mac or MACS[vendor], "port": {"switch": "sw1", "name": "1"}}],
            "bmc": {"protocol": "redfish", **login, "certificate": pin, **settings},
        })  # fmt: skip
        return bmc, survey.connect(bmc.node.bmc)

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
