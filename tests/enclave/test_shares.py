"""enclave_shares as people type it, and what a later run may change."""

from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.enclave.member import mounts
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import declaration
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps import shares
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError

DATA = {"name": "data", "path": "/data", "size": "1024M", "protocol": "nfs"}


def parse(value, **more):
    return spec.parse({"name": "a", "image": "debian", "nodes": 1, "subnet": "10.1.0.0/24", "shares": value, **more})


def made(used=0, **more):
    enclave, site = Enclave(parse(DATA, **more)), SimpleNamespace(warden=SimpleNamespace(share_use=lambda *_: used))
    shares.propose(site, enclave, [])
    enclave.shares["data"].made_size = 1 << 30

    def change(deleting=(), settings=more, **entry):
        enclave.spec = parse(DATA | entry, **settings)
        shares.propose(site, enclave, deleting)
        return enclave.shares

    return change


def test_as_typed_is_as_clean():
    assert parse({"name": " Data", "path": "//data/ ", "size": "1 gb", "protocol": "NFS "}).shares == [DATA]
    assert parse([DATA]).shares == [DATA]


@pytest.mark.parametrize("path", ["/home", "/usr/local", "/var/lib/app", "/etcetera", "/srv/a-b.c"])
def test_a_path_that_hides_nothing_of_the_system(path):
    assert parse(DATA | {"path": path}).shares[0]["path"] == path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"path": "data"}, "is relative"),
        *(({"path": path}, "would hide") for path in ("/", "/etc", "/etc/", "//usr/lib", "/var", "/run/bolted")),
        *(({"path": path}, "must be up to 60") for path in ("/data/../etc", "/a b", "/a\nb", "/a%h", "/" + "a" * 60)),
        ({"size": "1M"}, "must be from 64M"),
        ({"size": 100}, "is not a size"),
        ({"protocol": "cifs"}, "is unknown"),
        ({"pth": "/x"}, "did you mean path"),
    ],
)
def test_a_bad_share(change, message):
    with pytest.raises(BoltedError, match=message):
        parse(DATA | change)


@pytest.mark.parametrize(("other", "key"), [({"name": "more"}, "path /data"), ({"path": "/more"}, "name data")])
def test_two_shares_have_their_own_name_and_path(other, key):
    with pytest.raises(BoltedError, match=f"two shares in enclave_shares have the {key}"):
        parse([DATA, DATA | other])


def test_a_share_shrinks_to_what_it_stores_and_no_further():
    change = made(used=500 << 20)
    assert change(size="500M")["data"].size == 500 << 20
    with pytest.raises(BoltedError, match="stores 500M, so it cannot shrink to 499M"):
        change(size="499M")


def test_what_cannot_change():
    with pytest.raises(BoltedError, match="was made for nfs"):
        made()(protocol="smb")
    with pytest.raises(BoltedError, match="was made without encryption"):
        made()(settings={"encrypt_disk": True})
    with pytest.raises(BoltedError, match="cannot shrink below 1024M"):
        made(encrypt_disk=True)(size="1000M")
    with pytest.raises(BoltedError, match="take it out of enclave_shares first"):
        made()(deleting=["data"])


def test_each_encrypted_share_has_its_own_key_and_only_a_new_one_may_be_formatted():
    found = made(encrypt_disk=True)(name="more")
    assert found["data"].key != found["more"].key and found["data"].number != found["more"].number
    assert [declaration.of_share(one)["encryption"]["new"] for one in found.values()] == [False, True]
    assert declaration.of_share(made()()["data"])["encryption"] is None


def test_a_unit_is_named_as_systemd_names_its_path():
    enclave = Enclave(parse(DATA | {"path": "/srv/team-docs"}))
    enclave.add_members()
    assert list(mounts.units(enclave, enclave.members["a-1"])) == [r"srv-team\x2ddocs.mount", mounts.LIST]
