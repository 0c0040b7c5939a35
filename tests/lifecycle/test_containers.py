"""The role `container`."""

import base64
import json
import os
from datetime import timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization

from ansible_collections.bolted.metal.plugins.module_utils import certificates
from lifecycle.tenants import Enclave, failed, succeeded
from support import CHECKOUT, saved_containers

SAMPLE = CHECKOUT / "firmware/containers/testdata/grants.json"
DER = serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
DATA = {"size": "128M", "path": "/data"}


@pytest.fixture
def work(site):
    made = Enclave(site, "work", "n1", "n2", watch=True, secrets={"shared": "the members'"})
    succeeded(made.run("create"))
    return made


@pytest.fixture
def name(site, work, tmp_path):
    image = saved_containers.write(tmp_path / "web.tar")
    return lambda container="web", member="work-1", **more: site.apply(
        "ann", "container", member, name=container, **image | more
    )


def grants(work, number=1):
    return work.system(number).containers.grants


def certificate(work, container, number=1):
    return x509.load_pem_x509_certificate(work.system(number).containers.certificates[container].encode())


def assert_trusted(site, work):
    site.wait(30)
    succeeded(work.run("status"))


def test_each_container_gets_its_own_on_its_member_alone_and_may_run(site, work, name):
    more = {"volume": DATA, "ports": ["5432", "53:5353/UDP"], "output_to": "age1" + "q" * 58}
    succeeded(name("db", secrets={"password": "hush"}, command=["--port", 5432], environment={"MODE": "a b"}, **more))
    assert (
        succeeded(name(secrets={"token": "other"})).changed and not succeeded(name(secrets={"token": "other"})).changed
    )
    assert_trusted(site, work)
    assert {key: list(one["secrets"]) for key, one in grants(work).items()} == {"db": ["password"], "web": ["token"]}
    assert list(work.system(1).held["secrets"]) == ["shared"] and not grants(work, 2)
    assert work.system(1).volumes["db-on-1"].record.key and not work.system(1).disk.record.key
    assert [one["name"] for one in work.status["containers"]] == ["db", "web"]
    written = json.dumps([one | {"key": f"the key of {key}"} for key, one in grants(work).items()], indent=1) + "\n"
    if os.environ.get("REWRITE_SAMPLES"):
        SAMPLE.write_text(written)
    assert SAMPLE.read_text() == written, "run this with REWRITE_SAMPLES=yes, and then `make check-go`"


def test_a_certificate_is_short_lived_names_the_image_and_is_renewed_only_while_the_member_is_trusted(site, work, name):
    succeeded(name())
    site.wait(30)
    first, grant = certificate(work, "web"), grants(work)["web"]
    first.verify_directly_issued_by(x509.load_pem_x509_certificate((work.folder / "ca.pem").read_bytes()))
    names = first.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert [one.value for one in names] == ["web.work-1", f"oci://web.work-1/sha256:{grant['image']}"]
    assert first.not_valid_after_utc - first.not_valid_before_utc == timedelta(minutes=65)
    assert base64.b64encode(first.public_key().public_bytes(*DER)).decode() in "".join(
        certificates.public(grant["key"]).split()
    )
    site.wait(1300)
    assert certificate(work, "web").not_valid_after_utc > first.not_valid_after_utc


def test_other_code_gets_another_key_and_the_old_image_stays_allowed_until_the_next_admission(
    site, work, name, tmp_path
):
    succeeded(name())
    keys = [grants(work)["web"]["key"]]
    for change in ({"command": []}, {"environment": {"A": "1"}}, saved_containers.write(tmp_path / "new.tar", b"new")):
        succeeded(name(**change))
        keys.append(grants(work)["web"]["key"])
    assert len(set(keys)) == 4
    assert_trusted(site, work)
    assert len(json.loads((work.folder / "allowlist.json").read_text())["images"]) == 2
    succeeded(work.run("reboot", members="work-1"))
    assert grants(work)["web"]["key"] not in keys
    succeeded(work.run("create"))
    assert len(json.loads((work.folder / "allowlist.json").read_text())["images"]) == 1
    assert_trusted(site, work)


def test_a_create_keeps_containers_allowed_when_their_archive_is_gone(site, work, name, tmp_path):
    succeeded(name())
    (tmp_path / "web.tar").unlink()
    assert not succeeded(work.run("create")).changed
    work.system(1).measure("/serve", saved_containers.PROGRAM)
    assert_trusted(site, work)


def test_a_removed_container_leaves_its_volume_until_that_is_named(site, work, name):
    succeeded(name(volume=DATA))
    key = work.system(1).volumes["web-on-1"].record.key
    failed(work.run("create", delete_volumes="web-on-1"), "remove its container first")
    succeeded(name(state="absent"))
    assert not grants(work) and not work.system(1).volumes
    succeeded(name(volume=DATA))
    assert work.system(1).volumes["web-on-1"].record.key == key
    succeeded(name(state="absent"))
    succeeded(work.run("create", delete_volumes="web-on-1"))
    assert not work.record["volumes"]


def test_a_member_that_gives_no_good_quote_gets_nothing(site, work, name):
    system = work.system(1)
    del system._routes[9004]
    failed(name(secrets={"token": "other"}), "work-1 is not known to be trusted")
    assert not system.containers.grants


def test_a_revocation_names_the_containers_secrets(site, work, name):
    succeeded(name(secrets={"token": "other"}))
    site.intrude("n1")
    site.wait(60)
    failed(work.run("status"), "token of container web")
    failed(name(secrets={"token": "newer"}), "work-1 is not running as a trusted member")


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"digest": "nginx:latest"}, "is not a digest, and a tag can be moved"),
        ({"digest": "sha256:" + "0" * 64}, "does not have the image"),
        ({"archive": "/nowhere.tar"}, "container_archive must be a file"),
        ({"command": "sh -c date"}, "must be a list"),
        ({"environment": {"DEBUG": False}}, "DEBUG in container_environment must be text"),
        ({"environment": {"A*": ""}}, "is not the name of a variable"),
        ({"ports": "80,80:81"}, "port 80 of work-1 is taken"),
        ({"volume": {"size": "1G", "path": "/run/bolted"}}, "must be a plain folder"),
        ({"output_to": "ann"}, "is not an SSH public key"),
        ({"member": "work-2"}, "it lacks podman: add that package to its image"),
    ],
)
def test_bad_input_changes_nothing(work, name, given, said):
    work.system(2).containers.lacks = ["podman"]
    before = work.record
    failed(name(**given), said)
    assert work.record | {"run": {}} == before | {"run": {}}


def test_an_enclave_that_is_not_watched_is_refused(site, tmp_path):
    succeeded(Enclave(site, "plain", "n3").run("create"))
    failed(
        site.apply("ann", "container", "plain-1", name="web", **saved_containers.write(Path(tmp_path, "a.tar"))),
        "plain is not watched",
    )
