"""The samples of member.json in firmware/early/testdata are what the controller writes today.

A member does not boot if its early userspace meets a field that it does not know, and member_test.go reads these
samples as strictly. After a change to the payload, rewrite them, and run the Go tests:

    REWRITE_SAMPLES=yes pytest tests/enclave/test_member_json.py
"""

import base64
import json
import os
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import certificates
from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Visit
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import named_secrets, networks, spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import declaration, record
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.data_volume import DataVolume
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.member import Rescue
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.volume import Volume
from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps import payload
from ansible_collections.bolted.metal.plugins.module_utils.image import disk
from support.disks import blank, put, system
from warden import model
from warden.bulletins import Bulletins

CHECKOUT = Path(__file__).parents[2]
TESTDATA = CHECKOUT / "firmware/early/testdata"
REWRITE = "run `REWRITE_SAMPLES=yes pytest tests/enclave/test_member_json.py`, and then `make check-go`"
RANDOM = "RANDOM00"  # stands for each key and each other random value; it is valid base64, as some must be
MACS = ["52:54:00:00:01:01", "52:54:00:00:01:02"]

# The variables of each sample's enclave, without their prefix.
SAMPLES = {
    "minimal": {"launch": {"kernel": "/boot/vmlinuz"}},
    "open": {"image": "debian", "profile": "open"},
    "rescue": {"image": "debian", "encrypt_disk": True},
    "fullest": {
        "image": "debian",
        "profile": "sealed",
        "ipsec_padding": True,
        "scratch": True,
        "require_memory_encryption": True,
        "watch_files": ["/etc/passwd"],
        "users": {"ada": [f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{43 * 'A'}"]},
        "volumes": [{"name": "work", "size": "1G", "member": "research-1", "path": "/work"}],
        "shares": [{"name": "data", "path": "/data", "size": "1G"}],
        "networks": [
            {"name": "storage", "subnet": "10.30.0.0/24", "cleartext": True},
            {"name": "fast", "nic": 2, "cleartext": True},
        ],
    },
}


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The record of an image with two further partitions, as an import makes it."""
    folder = tmp_path_factory.mktemp("image")
    path = blank(folder / "disk", 18, "label: dos\nstart=1MiB,size=8MiB\nsize=4MiB\nsize=4MiB\n")
    fstab = b"/dev/sda1 / ext4 rw\n/dev/sda2 /home ext4 rw\n/dev/sda3 /srv ext4 rw\n"
    put(path, 1, 8, "ext4", system() | {"/etc/fstab": fstab})
    put(path, 9, 4, "ext4", {"/file": b"home"})
    put(path, 13, 4, "ext4", {"/file": b"srv"})
    described, _ = disk.describe(path, print)
    return described | {"verity": disk.hash_tree(path, folder / "tree") | {"root_hash": "ab" * 32}}


@pytest.mark.parametrize(
    ("variables", "loaded"), [({"ipsec": True}, True), ({"ipsec_padding": True}, False), ({}, False)]
)
def test_a_member_that_pads_its_packets_never_loads_the_module_that_would_not(image, variables, loaded):
    member = of_a_new_member({"image": "debian"} | variables, image)
    assert ("esp4_offload" in member["modules"]) == loaded


def bulletins():
    return Bulletins(SimpleNamespace(state=model.State()), None)


def written(enclave, member, private_keys, credentials, bonded=False):
    """The member.json in the payload that the controller would send."""
    node = SimpleNamespace(macs=MACS, bonded=bonded)
    caller = SimpleNamespace(mtu=9000, networks={"research.storage": 2002}, granted={"campus": 30})
    links = networks.links(enclave.name, member.name, member.number, enclave.spec.networks, node, caller)
    parts = payload.Parts([{}], "", links, private_keys, credentials | {"tunnel_mtu": 1400})
    signed = payload.build(enclave, member, Visit("node1", enclave.spec.mode, memory_encryption="sme"), parts)
    body = json.loads(base64.b64decode(json.loads(signed)["body"]))
    return json.loads(base64.b64decode(body["files"]["bolted/member.json"]))


def of_a_new_member(variables, image, extras=False, rescued=False):
    """Bring a member as far as admission does before it builds the payload."""
    enclave = Enclave(spec.parse({"name": "research", "nodes": 1, "subnet": "10.20.0.0/24"} | variables))
    if extras:
        enclave.secrets = named_secrets.parse({"motto": "no secret"}, "enclave_secrets")
        enclave.user_data = "#!/bin/sh\ntrue\n"
    enclave.add_members()
    member = enclave.members["research-1"]
    member.node, member.mac, member.chap = "node1", MACS[0], {"user": "research-1.0", "secret": "no secret"}
    member.identity, private_keys = certificates.new_admission()
    if not enclave.spec.launch:
        member.boot, member.size = image, 1 << 30
    if enclave.spec.encrypt_disk:
        member.volume = Volume(256 << 30, None if enclave.spec.ephemeral else "00" * 96)
        member.volume.begin_boot()
    for entry in enclave.spec.volumes:
        volume = DataVolume("disk.research.volume-work", 1, member.volume, True, 1 << 30, member.name)
        enclave.volumes[entry["name"]] = volume
    if rescued:
        member.rescue, member.observed.revocation = (
            Rescue("debian", image | {"size": 18 << 20}, True),
            {"snapshot": "revoked"},
        )
    credentials = bulletins().credentials(enclave.name, model.Enclave.model_validate(declaration.of_enclave(enclave)))
    return written(enclave, member, private_keys, credentials, bonded=extras)


def without_randomness(one, other):
    """Given two members made alike, keep only what they share. So a sample holds no key."""
    if isinstance(one, dict):
        return {key: without_randomness(one[key], other[key]) for key in one}
    if isinstance(one, list):
        return [without_randomness(*pair) for pair in zip(one, other, strict=True)]
    return one if one == other else RANDOM


def fields(value, path=""):
    """Each field's path, with the type of its value. The keys of `secrets`, `units` and `users` are file names."""
    if isinstance(value, dict):
        named = path in (".secrets", ".units", ".users")
        inner = [fields(item, f"{path}.{'*' if named else key}") for key, item in value.items()]
    else:
        inner = [fields(item, f"{path}[]") for item in value] if isinstance(value, list) else []
    return {(path, type(value).__name__)}.union(*inner)


def sampled_fields():
    return set().union(*(fields(json.loads(path.read_text())) for path in TESTDATA.glob("member-*.json")))


@pytest.mark.parametrize("name", SAMPLES)
def test_the_sample_is_up_to_date(name, image):
    twice = [of_a_new_member(SAMPLES[name], image, name == "fullest", name == "rescue") for _ in range(2)]
    text, path = json.dumps(without_randomness(*twice), indent=1) + "\n", TESTDATA / f"member-{name}.json"
    assert "PRIVATE KEY" not in text
    if os.environ.get("REWRITE_SAMPLES"):
        path.write_text(text)
    assert path.read_text() == text, f"{path.name} is out of date: {REWRITE}"


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"ephemeral": True},
        {"ipsec": True, "borrow": ["east"]},
        {"watch": True, "watch_scope": "system"},
        {"shares": [{"name": "home", "path": "/home", "size": "1G", "protocol": "smb"}]},
        {"networks": [{"name": "campus", "provider": True}]},
    ],
    ids=str,
)
def test_other_enclaves_send_no_field_that_the_samples_lack(variables, image):
    assert fields(of_a_new_member({"image": "debian"} | variables, image)) - sampled_fields() == set()


def test_a_member_that_the_first_release_stored_sends_no_field_that_the_samples_lack(tmp_path, monkeypatch):
    with tarfile.open(CHECKOUT / "tests/promises/format-1.tar.xz") as archive:
        archive.extractall(tmp_path)
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path / "home"))
    enclave = record.load("ward")
    credentials = {"certificates": {"ward-1": ""}, "bulletin": {}}
    sent = written(enclave, enclave.members["ward-1"], certificates.new_admission()[1], credentials)
    assert sent["disk"]["stack"]["root_hash"] and sent["disk"]["secret"]
    assert fields(sent) - sampled_fields() == set()
