"""Trust rule 10: what a sealed enclave refuses to believe. No node here gets as far as booting a system."""

from contextlib import contextmanager

import pytest
from harness import observe, provider
from harness.tenants import Enclave, edited, play

from emulator import controller, faults

OWN = controller.home("clinic") / "own/lab"


@pytest.fixture(scope="module")
def _accepted():
    play("clinic", "node_accept", node_accept_nodes="light1").succeeded()


@pytest.fixture
def sealed(enclave, _accepted):
    return enclave("clinic", "wary", "light1", profile="sealed", require_memory_encryption=False)


@contextmanager
def published(node, change):
    service = observe.service("provider")
    enrolled = service.get(f"nodes/{node}/enrolment").json()
    service.put(f"nodes/{node}/enrolment", json=enrolled | change).raise_for_status()
    try:
        yield
    finally:
        service.put(f"nodes/{node}/enrolment", json=enrolled).raise_for_status()


def moves():
    return observe.host("switch1").check_output("ovsdb-tool show-log -m | grep -c 'table Port'")


def test_sealed_is_refused_on_a_gateway_that_the_provider_runs():
    Enclave("physics", "wary", "light1", profile="sealed").run("create").failed("sealed needs your own gateway")


def test_a_node_that_was_never_accepted_or_has_changed_is_refused_before_it_is_taken(sealed):
    before, other = moves(), observe.service("provider").get("nodes/light2/enrolment").json()
    sealed.run("create", placement="light3").failed("light3: you have not accepted it: run node_accept")
    with published("light1", {"ek": other["ek"]}):
        sealed.run("create").failed("light1: its published endorsement key changed since you accepted it")
    assert moves() == before


def test_a_substituted_tpm_is_caught_at_the_gate(sealed):
    faults.inject("light1", "tpm")
    sealed.run("create").failed("the endorsement key differs")
    assert observe.disks("clinic") == []


def test_a_kernel_that_was_swapped_in_ceph_is_caught(sealed):
    """The provider also rewrites the image's record, which a sealed enclave does not read."""
    record = "i = rbd.Image(c.open_ioctx('bolted.public'), 'image.debian'); old = i.metadata_get('bolted.boot')"
    original = provider.in_pool("clinic", f"{record}; result = json.loads(old)")
    lie = original | {"kernel": original["modules"]}
    planted = f"bolted.file.{original['kernel']['sha256']}"
    observe.gateway("clinic").check_output("rm -f /var/lib/bolted-boot/files/*")
    provider.in_pool(
        "clinic", f"{record}; i.metadata_set('bolted.boot', json.dumps({lie})); pool.write_full('{planted}', b'evil')"
    )
    try:
        sealed.run("create").failed(f"the boot file {original['kernel']['sha256']} has been altered in Ceph")
    finally:
        provider.in_pool(
            "clinic",
            f"{record}; i.metadata_set('bolted.boot', json.dumps({original})); pool.remove_object('{planted}')",
        )


def test_other_firmware_on_the_gateway_than_the_tenant_recorded_is_refused(sealed):
    with edited(OWN / "deployed.json", lambda text: text.replace("init_on_free=1", "init_on_free=0")):
        sealed.run("create").failed("your gateway serves other firmware than this controller put there")
