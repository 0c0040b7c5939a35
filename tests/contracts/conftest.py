"""Each fixture is a rig: a part, and the means to break it. The part is the fake unless CONTRACTS is `real`."""

import os
from contextlib import closing
from importlib import import_module

import pytest


def rig(part, *arguments):
    return closing(import_module(f"contracts.{os.environ.get('CONTRACTS', 'fake')}.{part}").Rig(*arguments))


@pytest.fixture
def ceph():
    """A cluster with empty pools. The user `tenant` writes `own` and reads `public`, which `provider` writes."""
    with rig("ceph") as made:
        yield made


@pytest.fixture
def tgt(ceph):
    """A tgtd with no targets, which reaches `ceph`."""
    with rig("tgt", ceph) as made:
        yield made


@pytest.fixture
def switch():
    """A switch whose ports `swp1` to `swp4` are shut."""
    with rig("switch") as made:
        yield made


@pytest.fixture(params=["ipmi", "redfish"])
def bmc(request, tmp_path):
    """The BMC of a server that is off. Its one account is `bolted`."""
    with rig("bmc", request.param, tmp_path) as made:
        yield made


@pytest.fixture
def node(tmp_path):
    """A node that is off, on a VLAN with a gateway's web server, registrar and verifier."""
    with rig("node", tmp_path) as made:
        yield made
