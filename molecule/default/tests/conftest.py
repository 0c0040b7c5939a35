"""The scenario's enclaves. The tests share their boots, so the files run in the order of their names."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import observe
from harness.tenants import Enclave, delete_together, play


@pytest.fixture(scope="session", autouse=True)
def made():
    """The enclaves to delete at the end."""
    enclaves = []
    yield enclaves
    observe.host("switch1").run("systemctl stop watch-ports watch-node1 watch-node2")
    delete_together(*enclaves)
    assert set(observe.states().values()) == {"free"}


@pytest.fixture(scope="session", autouse=True)
def research(made):
    """converge.yml has created it."""
    made.append(Enclave("physics", "research", "node1", "node2", "node3", nodes=2))
    return made[-1]


@pytest.fixture(scope="session")
def genes(made):
    made.append(Enclave("genomics", "genes", "node1", profile="open"))
    return made[-1]


@pytest.fixture(scope="session")
def booting_ward(made):
    """Start to create a sealed enclave on node2, once that is recovered. A busy machine must not pass for silence."""
    ward = Enclave(
        "clinic", "ward", "node2", profile="sealed", require_memory_encryption=False, disk_size="1G", watch_grace="10m"
    )
    made.append(ward)

    def create():
        play("clinic", "node_accept", node_accept_nodes="node2").succeeded()
        ward.run("create").succeeded()
        return ward

    with ThreadPoolExecutor() as pool:
        yield pool.submit(create)


@pytest.fixture(scope="session")
def ward(booting_ward):
    return booting_ward.result()
