"""The key store, with the real Ansible Vault."""

import os

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request.spec import Spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import keystore, record
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.member import Volume
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.plugin_utils.vault import PlaybookVault

KEYS = {"key": "the disk's key"}


def secrets(*passwords):
    return [(password, VaultSecret(password.encode())) for password in passwords]


@pytest.fixture
def give(monkeypatch):
    monkeypatch.delenv("ANSIBLE_VAULT_ENCRYPT_IDENTITY", raising=False)
    return lambda *passwords: monkeypatch.setattr(keystore, "vault", PlaybookVault(secrets(*passwords)))


@pytest.fixture
def path(tmp_path, give):
    give("right")
    keystore.write(tmp_path / "enclave.json", KEYS, True)
    return tmp_path / "enclave.json"


def test_an_enclave_with_a_vault_leaves_no_key_in_the_clear(tmp_path, monkeypatch, give):
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path))
    give("right")
    enclave = Enclave(Spec("e", "debian", 1, subnet="10.1.0.0/24", vault=True))
    enclave.add_members()
    enclave.members["e-1"].volume = Volume(1 << 40, "the disk's key")
    assert [record.save(enclave), record.save(enclave)] == [True, False]
    (stored,) = enclave.folder.iterdir()
    assert b"the disk's key" in VaultLib(secrets("right")).decrypt(stored.read_bytes())
    assert stored.stat().st_mode & 0o777 == 0o600
    assert record.load("e") == enclave


def test_a_plain_store_can_be_encrypted_and_then_stays_so(tmp_path, give):
    give("right")
    path, encrypted = tmp_path / "enclave.json", []
    for document, encrypt in ((KEYS, False), (KEYS, True), ({"key": "new"}, False)):
        assert keystore.write(path, document, encrypt) and keystore.read(path) == document
        encrypted.append(path.read_bytes().startswith(b"$ANSIBLE_VAULT;"))
    assert encrypted == [False, True, True]


@pytest.mark.parametrize("passwords", [(), ("wrong",)])
def test_without_its_password_a_store_is_neither_read_nor_replaced(path, give, passwords):
    give(*passwords)
    for act in (lambda: keystore.read(path), lambda: keystore.write(path, {}, True)):
        with pytest.raises(BoltedError, match="no vault password opens it: give --ask-vault-pass or --vault-id"):
            act()
    give("wrong", "right")
    assert keystore.read(path) == KEYS


@pytest.mark.parametrize("passwords", [(), ("one", "two")])
def test_nothing_is_written_without_one_password_to_encrypt_with(tmp_path, give, passwords):
    give(*passwords)
    with pytest.raises(BoltedError, match="enclave_vault needs one vault password to encrypt with: give"):
        keystore.write(tmp_path / "enclave.json", KEYS, True)
    assert list(tmp_path.iterdir()) == []


def test_one_of_several_passwords_can_be_chosen(path, give, monkeypatch):
    give("right", "new")
    monkeypatch.setenv("ANSIBLE_VAULT_ENCRYPT_IDENTITY", "new")
    keystore.write(path, {"key": "next"}, True)
    give("new")
    assert keystore.read(path) == {"key": "next"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:15],
        lambda data: data[:200],
        lambda data: data[:-9] + b"30303030\n",
        lambda data: data[:50] + b"\xff" + data[51:],
        lambda data: data.replace(b"AES256", b"AES"),
        lambda data: data[1:],
    ],
)
def test_a_damaged_store_asks_for_its_backup(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(BoltedError, match="restore it from a backup"):
        keystore.read(path)


def test_a_store_that_the_vault_makes_four_times_as_large_can_still_be_read(path):
    large = {"key": "k" * (files.MAX_DOCUMENT // 4)}
    keystore.write(path, large, True)
    assert keystore.read(path) == large


@pytest.mark.parametrize("flaw", ["open", "a link", "another's"])
def test_the_login_key_goes_only_to_a_private_folder(tmp_path, monkeypatch, flaw):
    monkeypatch.setattr(files, "MEMORY", tmp_path)
    folder = files.memory()
    assert folder.stat().st_mode & 0o777 == 0o700
    if flaw == "open":
        folder.chmod(0o750)
    elif flaw == "a link":
        folder.symlink_to(folder.rename(tmp_path / "elsewhere"))
    else:
        monkeypatch.setattr(os, "getuid", lambda: folder.stat().st_uid + 1)
    with pytest.raises(BoltedError, match="is not a folder of yours alone: remove it"):
        files.memory()
