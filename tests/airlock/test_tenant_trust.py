"""Trust rule 10: a sealed enclave believes only the tenant's own gateway, images and consent."""

import base64
from dataclasses import replace
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files, keys
from ansible_collections.bolted.metal.plugins.module_utils.airlock import acceptance, gate, tenant_trust
from ansible_collections.bolted.metal.plugins.module_utils.client.home import site_config
from ansible_collections.bolted.metal.plugins.module_utils.client.isolation import Node
from ansible_collections.bolted.metal.plugins.module_utils.client.warden import Warden
from ansible_collections.bolted.metal.plugins.module_utils.enclave.commands import create
from ansible_collections.bolted.metal.plugins.module_utils.enclave.member import disks
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import placement
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request.spec import Spec
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError

HOST_KEY = keys.public_ssh(keys.generate())
OWN = {"address": "192.0.2.1", "key": "key", "host_key": f"{HOST_KEY} root@gateway", "trunk": "eth1"}
PROVIDERS = {"address": "192.0.2.2", "key": "key", "host_key": "key"}
FIRMWARE = {
    "linuxboot": {"applications": ["a" * 64], "cmdline": "quiet", "initrd": "b" * 64},
    "files": {"early.cpio.gz": {}},
    "early": ["c" * 64],
}
SEALED = Spec("e", "debian", 1, profile="sealed", encrypt_disk=True, ipsec=True)
OLD, NEW = dict.fromkeys("01237", "a" * 64), dict.fromkeys("01237", "a" * 64) | {"2": "b" * 64}
OTHER_EK = base64.b64encode(b"other").decode()
NODE = Node("free", False, None, "", None, "", "", None, "", ["mac"], False, False, {}, {}, "ZWs=", [OLD], None)


@pytest.fixture
def configure(tmp_path, monkeypatch):
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path))
    for name in ("lab/ca", "lab/token", "key", "own/secret"):
        files.write(tmp_path / name, "some text")
    files.write_document(tmp_path / "build/firmware.json", FIRMWARE)

    def write(gateway_file=OWN, name="lab", **bundle):
        entry = {"url": "https://site", "ca": "lab/ca", "token": "lab/token"} | bundle
        files.write_document(tmp_path / "sites.yml", {"sites": {name: entry}})
        if gateway_file:
            files.write_document(tmp_path / "own" / name / "gateway.yml", gateway_file)
        return site_config(None)

    return write


def site(config, nodes=None, **answers):
    said, gateway = [], SimpleNamespace(call=lambda name, **_: answers[name])
    service = SimpleNamespace(nodes=lambda: nodes, caller=lambda: None, down={}, reaches=bool, logs=lambda node: [])
    return SimpleNamespace(config=config, service=service, warden=Warden(gateway), say=said.append, said=said)


def test_the_gateways_settings_are_read_as_people_type_them(configure):
    typed = configure(OWN | {"mtu": "9000", "ipsec": "Userspace ", "datapath": None}).gateway_settings
    assert (typed["mtu"], typed["ipsec"], typed["datapath"]) == (9000, "userspace", "system")
    with pytest.raises(BoltedError, match=r"ipsec in .*gateway\.yml.*kernel"):
        configure(OWN | {"ipsec": "kernal"})


def test_the_bundle_has_no_say_in_the_tenants_own_gateway(configure):
    config = configure(kernel_arguments="init=/bin/sh", ceph={"monitors": "provider's"})
    assert (config.own_gateway, config.own_ceph, config.kernel_arguments) == (True, False, "")
    assert config.gateway_host_key.read_text() == f"bolted-gateway {HOST_KEY}\n"
    config = configure(OWN | {"port": "2222", "ceph": {"monitors": "own"}}, ceph={"monitors": "provider's"})
    assert (config.gateway_port, config.own_ceph, config.ceph) == (2222, True, {"monitors": "own"})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gateway": PROVIDERS}, "has a gateway that the provider runs, so .* does not count: ask the provider"),
        ({"gateway_file": None}, "has no gateway of the provider's: describe your own in .*own/lab/gateway.yml"),
        ({"token": "key"}, "is not in the bundle's own folder"),
        ({"hold_token": "lab/../key"}, "is not in the bundle's own folder"),
        ({"name": "own", "token": "own/secret"}, "is not in the bundle's own folder"),
        ({"gateway_file": OWN | {"host_key": "key.pub"}}, "must be the line in the gateway's /etc/ssh"),
        ({"gateway_file": OWN | {"trunk": None}}, "gateway.yml lacks trunk"),
    ],
)
def test_a_gateway_that_is_not_plainly_the_tenants_is_refused(configure, change, message):
    with pytest.raises(BoltedError, match=message):
        configure(**change)


def test_sealed_is_refused_on_the_providers_gateway_even_if_the_tenant_deployed_it(configure, tmp_path):
    config = configure(None, gateway=PROVIDERS)
    assert not tenant_trust.record_gateway(config, tmp_path / "build")
    with pytest.raises(BoltedError, match="sealed needs your own gateway, and the provider runs the one at site lab"):
        create.plan(site(config), SEALED, create.Extras())


def test_only_the_host_and_firmware_that_this_controller_deployed_count(configure, tmp_path):
    def served(config, **change):
        return gate.Firmware.of(site(config, describe={"firmware": {"format": 1} | FIRMWARE | change}))

    config, unknown = configure(), r"no record that it deployed 192\.0\.2\.1: run gateway_deploy"
    with pytest.raises(BoltedError, match=unknown):
        served(config)
    assert [tenant_trust.record_gateway(config, tmp_path / "build") for _ in range(2)] == [True, False]
    assert served(config).early_programs == FIRMWARE["early"]
    with pytest.raises(BoltedError, match="serves other firmware than this controller put there"):
        served(config, early=["d" * 64])
    with pytest.raises(BoltedError, match=unknown):
        served(configure(OWN | {"host_key": keys.public_ssh(keys.generate())}))


def test_sealed_does_without_encryption_only_on_the_tenants_own_ceph(configure, tmp_path):
    def plan(config, spec):
        create.plan(site(config, {}), replace(spec, placement=["absent"]), create.Extras())

    tenant_trust.record_gateway(configure(), tmp_path / "build")
    plain = replace(SEALED, encrypt_disk=False)
    with pytest.raises(BoltedError, match="on the provider's Ceph cannot do without enclave_encrypt_disk"):
        plan(configure(), plain)
    for gateway, spec in ((OWN, SEALED), (OWN | {"ceph": {"monitors": "own"}}, plain)):
        with pytest.raises(BoltedError, match="names an unknown node"):  # the next check
            plan(configure(gateway), spec)


def test_sealed_believes_only_the_tenants_own_record_of_an_image(configure):
    config, mine = configure(), {"sha256": "same", "kernel": "mine"}
    here = site(config, images={"debian": mine | {"kernel": "swapped"}})
    with pytest.raises(BoltedError, match="your own copy of image debian: run image_import"):
        disks.image(here, SEALED, SEALED.group(""))
    tenant_trust.record_image(config, "debian", mine)
    assert disks.image(here, SEALED, SEALED.group("")) == mine
    with pytest.raises(BoltedError, match="is not your own copy"):
        disks.image(site(config, images={"debian": {"sha256": "other"}}), SEALED, SEALED.group(""))


def test_only_a_node_that_was_accepted_is_taken(configure):
    nodes = {"node1": replace(NODE, baselines=[OLD, NEW]), "node2": NODE}
    here = site(configure(), nodes)
    assert acceptance.accept(here, " Node1 ")
    assert here.said[:2] == ["node1: accepted", f"  endorsement key, SHA-256 {files.sha256(b'ek')}"]
    nodes["node1"] = replace(NODE, baselines=[NEW, OLD])
    assert not acceptance.accept(here, ["node1"])
    consent = tenant_trust.Consent(here.config)
    assert placement.Pool(SEALED, nodes, consent).assign({"": 2}) == {"node1": ""}
    assert (
        placement.Pool(SEALED, nodes, consent)
        .shortage({"": 2})
        .endswith("node2: you have not accepted it: run node_accept")
    )


@pytest.mark.parametrize(
    ("change", "what", "marked"),
    [
        ({"ek": OTHER_EK}, "endorsement key", f"endorsement key, SHA-256 {files.sha256(b'other')}"),
        ({"baselines": [NEW]}, "baselines", "baseline 1, PCR 2"),
        ({"baselines": [OLD, NEW]}, "baselines", "baseline 2, PCR 2"),
    ],
)
def test_a_node_that_changed_since_must_be_accepted_again(configure, change, what, marked):
    nodes = {"node1": NODE}
    here = site(configure(), nodes)
    acceptance.accept(here, "node1")
    nodes["node1"] = replace(NODE, **change)
    refusal = placement.Pool(SEALED, nodes, tenant_trust.Consent(here.config)).shortage({"": 1})
    assert f"node1: its published {what} changed since you accepted it: ask why, then run node_accept" in refusal
    with pytest.raises(BoltedError, match="values of node1 have changed since you accepted them, so nothing was"):
        acceptance.accept(here, "node1")
    assert not acceptance.accept(here, "node1", preview=True)
    assert [marked in line for line in here.said if line.endswith("(CHANGED)")] == [True]
    digest, previewed = here.said[-1].partition("node_accept_digest=")[2], nodes["node1"]
    nodes["node1"] = replace(NODE, ek=OTHER_EK, baselines=[NEW])
    with pytest.raises(BoltedError, match="have changed since you previewed them"):
        acceptance.accept(here, "node1", digest=digest)
    nodes["node1"] = previewed
    assert acceptance.accept(here, "node1", digest=f" {digest.upper()}")
    assert placement.Pool(SEALED, nodes, tenant_trust.Consent(here.config)).assign({"": 1}) == {"node1": ""}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (None, "node_accept_nodes must name the nodes to accept"),
        ("node1, nod1", "unknown node 'nod1': did you mean node1?"),
        ("node1, bare", "no key and baseline are published for bare"),
        ("node1, theirs", "only free nodes and your own can be accepted, so nothing was: leave out theirs"),
        ("node1, partial", "a published baseline of partial lacks 1, 2, 3, 7"),
    ],
)
def test_one_mistake_accepts_nothing_and_says_of_nothing_that_it_did(configure, names, message):
    nodes = {"node1": NODE, "bare": replace(NODE, ek=None), "partial": replace(NODE, baselines=[{"0": "a" * 64}])}
    nodes["theirs"] = replace(NODE, state="unavailable", ek=None, baselines=[])
    here = site(configure(), nodes)
    with pytest.raises(BoltedError, match=message):
        acceptance.accept(here, names)
    assert (tenant_trust.Consent(here.config).nodes, here.said) == ({}, [])
