"""Three QEMU members that write all the time. The tests share their boots, so the files run in order."""

import inspect

import pytest
from harness import observe
from harness.files import SHARES
from harness.ledger import Ledger
from harness.tenants import Enclave, delete_together, together


@pytest.fixture(scope="session")
def watched():
    return Enclave("physics", "watched", "node1", disk_size="2G", shares=SHARES[:1], watch=True, watch_grace="60s")


@pytest.fixture(scope="session")
def safe():
    return Enclave("physics", "safe", "node3", disk_size="1G", shares=SHARES, encrypt_disk=True)


@pytest.fixture(scope="session")
def other():
    return Enclave("genomics", "other", "node2", disk_size="2G", profile="open")


@pytest.fixture(scope="session", autouse=True)
def running(request, watched, safe, other):
    """Only the enclaves that the chosen tests use, so that one test can be run quickly."""
    used = {name for test in request.session.items for name in inspect.signature(test.function).parameters}
    enclaves = [one for one in (watched, safe, other) if used & {one.name, "ledgers"}]
    try:
        together(*(lambda one=one: one.run("create").succeeded() for one in enclaves))
        yield enclaves
    finally:
        delete_together(*enclaves)
    assert observe.disks("physics") == observe.disks("genomics") == []


@pytest.fixture(scope="session")
def ledgers(running):
    """By the enclave's name, the ledger on each root disk."""
    return {one.name: Ledger(one).start() for one in running}
