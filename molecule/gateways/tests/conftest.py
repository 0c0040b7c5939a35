"""A member of physics writes all the time, on whatever its gateway is. The files run in order."""

import pytest
from harness import cutoff
from harness.files import SHARES
from harness.ledger import Ledger
from harness.tenants import Enclave, recover, together

from emulator import gateway_machines, plan


@pytest.fixture(scope="session")
def watched():
    door = {"port": 8022, "member": "watched-1", "member_port": 22, "sources": plan.CONTROLLER}
    settings = {"shares": SHARES[:1], "publish": [door], "ipsec": True, "watch": True}
    return Enclave("physics", "watched", "node1", disk_size="2G", **settings)


@pytest.fixture(scope="session")
def caught():
    return Enclave("physics", "caught", "light1", watch=True)


@pytest.fixture(scope="session")
def ledgers(watched, caught):
    """On the root disk and on a share."""
    together(*(lambda one=one: one.run("create").succeeded() for one in (watched, caught)))
    cutoff.violate_light(caught, 1)
    yield [Ledger(watched, path).start() for path in ("/root/ledger", "/data/ledger")]
    watched.delete()
    caught.delete()
    gateway_machines.take_away("physics")
    recover()
