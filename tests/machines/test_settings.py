"""What the controller packs, as a machine takes it up."""

import subprocess

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.site import machine_settings
from ansible_collections.bolted.metal.plugins.module_utils.site.state import StateFolder
from machine import settings
from support.inventory import settle
from support.machines import with_machines

UNITS = {"bolted-web": {"reads": ["/etc/bolted/nginx.conf"]}, "bolted-disks": {"reads": [settings.KEYRING]}, "a@": {}}


class Machine:
    def __init__(self, path):
        self.folder, self.root, self.refused = StateFolder(path / "site"), path / "root", ()

    def pack(self, people="ann", web="one", rotate=None):
        site = with_machines(change=lambda site, _: site["projects"].update(course={"people": people}))
        one = settle(self.folder, site, rotate)["machines"]["projects"]["course"]
        secrets = {"ceph.keyring": one["ceph"]["keyring"], "filer-key": ""}
        machine_settings.write(self.folder, one, {"/etc/bolted/nginx.conf": web}, secrets, UNITS)
        return (self.folder.root / f"machines/settings/course.{one['identity']}").read_bytes() + bytes(512)

    def take(self, packed):
        """Return the units that were restarted."""
        restarted = []

        def run(*command):
            if command[0] in self.refused:
                raise subprocess.CalledProcessError(1, command)
            if command[0] == "openssl":
                settings.run(*command)
            restarted.extend(command[3:] if "restart" in command else [])

        settings.apply(packed, self.root, run)
        return restarted

    def file(self, path):
        return self.root / path.lstrip("/")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_a_new_system_gets_everything_and_a_change_restarts_only_what_reads_it(machine):
    assert machine.take(machine.pack()) == ["bolted-disks", "bolted-web", "chrony", "ssh", "systemd-networkd"]
    assert [machine.file(one).stat().st_mode & 0o77 for one in (settings.KEYRING, machine_settings.HOST_KEY)] == [0, 0]
    for name, purpose in (("server", "sslserver"), ("client", "sslclient")):
        checked = ["openssl", "verify", "-x509_strict", "-purpose", purpose, "-CAfile", "ca.pem", f"{name}.pem"]
        subprocess.run(checked, cwd=machine.file("/etc/bolted/keylime"), check=True)
    assert machine.take(machine.pack()) == machine.take(machine.pack(people="ann, bob")) == []
    assert machine.take(machine.pack(people="ann, bob", web="two")) == ["bolted-web"]


def test_a_leavers_key_goes_even_if_ceph_refuses_the_new_key_and_the_tenants_own_stays(machine):
    machine.take(machine.pack(people="ann, bob"))
    keys, keyring = machine.file(settings.KEYS), machine.file(settings.KEYRING).read_text()
    ann, bob, provider = keys.read_text().splitlines()
    keys.write_text(keys.read_text() + "ssh-ed25519 AAAA mine\n")
    machine.refused = ("python3",)
    with pytest.raises(SystemExit, match="Ceph refuses"):
        machine.take(packed := machine.pack(people="ann"))
    assert keys.read_text().splitlines() == ["ssh-ed25519 AAAA mine", ann, provider] and bob != ann
    assert machine.file(settings.KEYRING).read_text() == keyring
    machine.refused = ()
    assert machine.take(packed) == ["bolted-disks"]
    assert machine.file(settings.KEYRING).read_text() != keyring


def test_a_run_that_is_cut_short_is_made_again(machine):
    machine.take(machine.pack())
    machine.refused = ("systemctl",)
    with pytest.raises(subprocess.CalledProcessError):
        machine.take(machine.pack(web="two"))
    machine.refused = ()
    assert machine.take(machine.pack(web="two")) == ["bolted-web"]


def test_damaged_settings_change_nothing(machine):
    with pytest.raises(SystemExit, match="damaged"):
        machine.take(machine.pack().replace(b'"one"', b'"two"'))
    assert not machine.root.exists()
