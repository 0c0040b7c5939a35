"""Trust rule 9: what a later run may change."""

from contextlib import nullcontext

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.enclave.request.spec import Spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.changes import check_change, check_left_out
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.member import Volume
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError

ASKED = {"name": "research", "image": "debian", "nodes": 1, "site": "lab"}
NAMED = {"watch": True, "watch_files": {"/etc/motd": []}}


def made(node=None, has_disk=True, **settings):
    enclave = Enclave(Spec(**ASKED, subnet="10.1.0.0/24", disk_size="30720M", **settings))
    enclave.add_members()
    member = enclave.members["research-1"]
    member.has_disk, member.node, member.image, member.size = has_disk, node, "debian", 30 << 30
    return enclave


@pytest.mark.parametrize(
    ("old", "change", "message"),
    [
        (made(), {"profile": "open"}, "research was made as attested, and cannot become open"),
        (made(policy={"baselines": []}), {}, "cannot do without one"),
        (made("node1", profile="open"), {}, "release it before it becomes attested"),
        (made(), {"disk_size": "20480M"}, "cannot shrink"),
        (made(), {"image": "other"}, "research-1 was made from debian, so enclave_image cannot change"),
        (made(), {"launch": {"kernel": "/k"}}, "was made without enclave_launch"),
        (made(), {"subnet": "10.2.0.0/24"}, "enclave_subnet of research is 10.1.0.0/24, and cannot change"),
        (made(profile="sealed"), {}, "research was made as sealed, and cannot become attested"),
        (made(), {"profile": "sealed"}, "were made trusting the provider: make another enclave"),
        (made(), {"encrypt_disk": True}, "enclave_encrypt_disk of research is false, and cannot change"),
        (made(encrypt_disk=True), {"encrypt_disk": True, "ephemeral": True}, "enclave_ephemeral of research is false"),
        (made(), {"certificate_lifetime": "1d"}, "enclave_certificate_lifetime of research cannot change"),
        (made("node1"), {"ipsec": True}, "is running without enclave_ipsec: release it"),
        (made("node1"), {"watch": True}, "is running without enclave_watch: release it"),
        (made("node1", ipsec=True), {"ipsec": True, "ipsec_padding": True}, "running without enclave_ipsec_padding"),
        (made(watch=True), {"watch": True, "watch_mode": "report"}, "cannot go back to enclave_watch_mode report"),
        (made(watch=True), {"watch": True, "watch_scope": "system"}, "enclave_watch_scope of research is all"),
        (made("node1", **NAMED), {"watch": True}, "with /etc/motd in enclave_watch_files, and cannot do without it"),
        (made("node1", watch=True), NAMED, "is running without /etc/motd in enclave_watch_files: release it"),
    ],
)
def test_a_run_that_asks_for_less_is_an_error(old, change, message):
    with pytest.raises(BoltedError, match=message):
        check_change(old, Spec(**ASKED | change))


def test_a_parked_enclave_can_ask_for_more_and_what_is_unsaid_stays():
    spec = Spec(**ASKED)
    check_change(made(profile="open"), spec)
    assert (spec.profile, spec.subnet, spec.disk_size) == ("attested", "10.1.0.0/24", "30720M")


@pytest.mark.parametrize("key", ["encrypt_disk", "ephemeral", "ipsec", "ipsec_padding", "scratch", "vault", "watch"])
def test_a_protection_stays_even_with_no_node_and_no_disk(key):
    old = made(has_disk=False, **{key: True})
    check_change(old, Spec(**ASKED, **{key: True}))
    with pytest.raises(BoltedError, match=f"was made with enclave_{key}, and cannot do without it: set it again"):
        check_change(old, Spec(**ASKED))


@pytest.mark.parametrize(
    ("old", "change"),
    [
        (made(has_disk=False), {"profile": "sealed", "encrypt_disk": True}),
        (made(), {"ipsec": True, "watch": True, "watch_mode": "report", "watch_scope": "system"}),
        (made(watch=True), NAMED),
        (made("node1", **NAMED), NAMED | {"watch_files": {"/etc/motd": ["/new/motd"]}}),
        (made("node1", watch=True, watch_mode="report"), {"watch": True, "vault": True}),
        (made("node1", certificate_lifetime="60 minutes"), {}),
    ],
)
def test_a_run_that_asks_for_no_less_passes(old, change):
    spec = Spec(**ASKED | change)
    check_change(old, spec)
    assert (spec.subnet, spec.certificate_lifetime) == (old.spec.subnet, old.spec.certificate_lifetime)


def test_an_encrypted_disk_grows_only_within_its_volume():
    old = made(encrypt_disk=True)
    old.members["research-1"].volume = Volume(256 << 30, "key")
    check_change(old, Spec(**ASKED, encrypt_disk=True, disk_size="224G"))
    with pytest.raises(BoltedError, match="research-1 can grow to 224G: lower enclave_disk_size"):
        check_change(old, Spec(**ASKED, encrypt_disk=True, disk_size="225G"))


def test_a_member_that_gets_a_fresh_disk_can_have_another_image_and_a_smaller_size():
    spec = Spec(**ASKED | {"image": "other", "disk_size": "1024M"})
    check_change(made(), spec, ["research-1"])
    assert (spec.image, spec.disk_size) == ("other", "1024M")


def test_each_group_keeps_its_own_size():
    old = Enclave(Spec(**ASKED, subnet="10.1.0.0/24", groups={"head": {"nodes": 1, "disk_size": "51200M"}}))
    old.add_members()
    head = old.members["research-head-1"]
    head.has_disk, head.image, head.size = True, "debian", 50 << 30
    spec = Spec(**ASKED, groups={"head": {"nodes": 1}, "gpu": {"nodes": 1}})
    check_change(old, spec)
    assert [group.disk_bytes >> 30 for group in spec.all_groups()] == [50, 20]
    with pytest.raises(BoltedError, match=r"cannot shrink: raise enclave_groups\.head\.disk_size"):
        check_change(old, Spec(**ASKED, groups={"head": {"nodes": 1, "disk_size": "40960M"}}))


@pytest.mark.parametrize(
    ("old", "given", "is_refused"),
    [
        ({"placement": ["east.n1"]}, ["placement"], False),
        ({"placement": ["east.n1"]}, [], True),
        ({}, ["placement"], True),
        ({}, ["borrow"], False),
    ],
)
def test_a_loan_ends_only_through_the_variable_that_asked_for_it(old, given, is_refused):
    enclave = made("east.n1", borrow=["east"], **old)
    with pytest.raises(BoltedError, match="enclave_borrow is left out") if is_refused else nullcontext():
        check_left_out(enclave, Spec(**ASKED), given)
