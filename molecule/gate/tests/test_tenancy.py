"""Trust rules 1, 8 and 9, around one running enclave of physics."""

import json
import re
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
from harness import observe, secrets
from harness.observe import gateway, reaches
from harness.tenants import Enclave, at_the_gate, finish, read_until, recover

from emulator import controller, plan, processes
from emulator.paths import RUN

vault = Enclave("physics", "vault", "light1", "light2")
seen = {"secrets": {}, "places": {}}


@pytest.fixture(scope="module", autouse=True)
def _running():
    process = vault.start("create", "-vvvv", "--diff")
    start = read_until(process, "5. Move the ports")
    seen["secrets"] |= secrets.of_enclave(vault.record)
    seen["places"] |= {"create": start + finish(process).succeeded().output}
    yield
    vault.delete()
    recover()


def test_a_playbook_logs_in_to_the_gateway_once_and_that_login_ends_with_it():
    key = processes.run("ssh-keygen", "-lf", controller.home("physics") / "lab/gateway_key").split()[1]

    def logins():
        return len(re.findall(f"Accepted .*{re.escape(key)}", gateway("physics").check_output("journalctl -u ssh")))

    before, process = logins(), vault.start("create")
    read_until(process, "Write status.json")
    (folder,) = Path("/dev/shm/bolted-0").glob(f"ssh-{process.pid}-*")
    login = ["pgrep", "-f", str(folder)]
    assert subprocess.run(login, check=False).returncode == 0
    finish(process).succeeded()
    assert logins() == before + 1
    observe.eventually(lambda: not folder.exists() and subprocess.run(login, check=False).returncode == 1)


def test_another_project_cannot_see_take_or_power_a_node():
    genomics = observe.service("genomics")
    assert {key for key, value in genomics.get("nodes").json()["light1"].items() if value} == {"state", "isolation"}
    for move in ("take", "hold", "abandon"):
        assert "light1" in genomics.post("moves", json={"nodes": {"light1": {"move": move}}}).json()["errors"]
    assert "light1" in genomics.post("power", json={"nodes": ["light1"]}).json()["errors"]
    assert genomics.get("power", params={"label": "vault"}).json() == {}
    assert vault.member().check_output("hostname") == "vault-1"


def test_a_bundle_holds_no_switch_or_bmc_credential_and_a_gateway_reaches_neither():
    bundle = {"bundle": (RUN / "site/bundles/physics.tar").read_text()}
    assert {name for name, _ in secrets.leaks(secrets.of_site(), bundle)} == {
        f"site/secrets/projects/physics/{name}"
        for name in ("people/physics/token", "people/physics/gateway_key", "hold_token", "ceph", "ceph-filer")
    }
    assert not reaches(gateway("physics"), plan.hosts("switches")[0].address, 22)


def test_cephx_keeps_a_project_to_its_own_pool():
    def attempt(project, pool, action):
        connect = f"rados.Rados('bolted-{project}', conffile='/etc/bolted/ceph.conf')"
        result = gateway(project).run(
            "python3 -c %s", f"import rados, rbd\nwith {connect} as c: p = c.open_ioctx('{pool}'); {action}"
        )
        return "allowed" if result.rc == 0 else result.stderr.splitlines()[-1].partition(":")[0].rpartition(".")[2]

    read = f"rbd.Image(p, '{vault.record['members']['vault-1']['disk']}', read_only=True).read(0, 512)"
    assert attempt("physics", "bolted-physics", read) == "allowed"
    assert attempt("genomics", "bolted-physics", read) == "PermissionError"
    assert (
        attempt("genomics", "bolted.public", "rbd.Image(p, 'image.debian', read_only=True).read(0, 512)") == "allowed"
    )
    assert attempt("genomics", "bolted.public", "p.write_full('planted', b'x')") == "PermissionError"
    order = json.dumps({"prefix": "osd blocklist", "blocklistop": "add", "addr": "172.30.12.2:0/1"})
    blocklist = f"assert c.mon_command({order!r}, b'')[0] == 0"
    assert attempt("genomics", "bolted-genomics", blocklist) == "AssertionError"


def test_a_disk_opens_only_to_its_member_with_its_own_secret():
    probe = (Path(__file__).parents[1] / "files/iscsi_login.py").read_text()
    first, second = vault.record["members"].values()

    def login(number, *chap):
        target = f"iqn.2026-12.metal.bolted:{first['disk']}"
        command = "python3 -c %s %s %s" + " %s" * len(chap)
        return vault.member(number).check_output(command, probe, observe.neighbour(vault.address(1)), target, *chap)

    assert login(1, *first["chap"].values()) == "allowed"
    assert login(1) == login(1, first["chap"]["user"], "0" * 32) == login(1, *second["chap"].values()) == "refused"
    assert login(2, *first["chap"].values()) == "refused"
    own, other = (observe.tgt_port("physics", name) for name in ("vault-2", "vault-1"))
    home = observe.neighbour(vault.address(1))
    assert [reaches(vault.member(2), home, port) for port in (own, other)] == [True, False]


def test_keylime_and_tgt_are_closed_to_members_and_to_the_uplink():
    uplink = next(one.address for one in plan.hosts() if one.name == "gateway-physics")
    assert observe.open_ports("controller", uplink) == [22]
    assert observe.open_ports("gateway-genomics", uplink) == []
    assert observe.open_ports("light1", observe.neighbour(vault.address(1))) == [53, 80, 3260]
    assert observe.open_ports("light1", uplink) == []
    for port in ("8881", "8891"):  # even on the gateway, a caller needs the client certificate
        assert gateway("physics").run("curl -fk https://127.0.0.1:%s/v2.1/agents/", port).rc != 0


def test_two_runs_on_one_enclave_do_not_interleave():
    growing = Enclave("physics", "vault", "light1", "light2", "light3")
    with at_the_gate(growing):
        vault.run("release").failed("another run (process")
        assert observe.states()["light1"] == "allocated"
    assert set(vault.placed) == {"vault-1", "vault-2"}
    observe.assert_only(vault)


def test_protection_never_goes_down_and_disks_go_only_by_name():
    vault.run("create", profile="open").failed("vault was made as attested, and cannot become open")
    vault.run("release", delete_disks=True).failed("enclave_delete_disks must be the enclave's name, vault")
    observe.assert_only(vault)


def test_no_secret_is_in_verbose_output_logs_or_boot_files():
    seen["places"]["status"] = vault.run("status", "-vvvv").succeeded().output
    seen["places"]["status.json"] = (vault.folder / "status.json").read_text()
    everything = seen["secrets"] | secrets.of_site()
    assert {"light1 u", "vault-1 CHAP secret", "vault-2 host key"} <= everything.keys()
    assert secrets.leaks(everything, seen["places"] | secrets.logs_and_boot_files()) == []
    assert len(secrets.leaks(seen["secrets"], {"control": (vault.folder / "enclave.json").read_text()})) == 7


def test_secrets_are_readable_by_their_owner_alone():
    mine = [*controller.home("physics").glob("lab/*"), *vault.folder.iterdir(), *RUN.glob("site/[sbci]*/**/*")]
    assert [path for path in mine if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    theirs = "/etc/bolted/ceph.keyring /etc/bolted/keylime/*.key /var/lib/bolted-warden /var/lib/keylime"
    assert set(gateway("physics").check_output(f"stat --format %a {theirs}").split()) == {"600", "700"}


def test_a_controller_without_the_keys_can_only_abandon(tmp_path):
    shutil.move(vault.folder, tmp_path / "keys")
    try:
        for action in ("create", "release"):
            vault.run(action).failed("its current keys are not in")
        vault.run("release", abandon="vault").failed("add -e enclave_force_off=light1,light2")
        assert observe.states()["light1"] == "allocated"
        vault.run("release", abandon="vault", force_off="light1,light2").succeeded()
        assert (observe.states()["light1"], observe.states()["light2"]) == ("rejected", "rejected")
        observe.assert_only()
        assert sorted(observe.disks("physics")) == ["vault-1", "vault-2"]
    finally:
        shutil.move(tmp_path / "keys", vault.folder)
    vault.delete()
    assert observe.disks("physics") == []
