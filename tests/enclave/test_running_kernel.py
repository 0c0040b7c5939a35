"""Recording a member's kernel. A local shell stands in for the one that SSH would start."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request.spec import Spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.member import Member
from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps import running_kernel
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from support import disks

SYSTEM = {path: data for path, data in disks.system().items() if isinstance(data, bytes)}
OLD = {"kernel": files.describe(b"old"), "modules": 1, "more_modules": 2, "release": "5", "lacks": []}


@pytest.fixture
def tree(tmp_path):
    for path, data in SYSTEM.items():
        files.write(tmp_path / f"root{path}", data)

    class Below(running_kernel.RemoteTree):
        def _file(self, command, path):
            return super()._file(command, f"{tmp_path}/root{path}")

        def list(self, path):
            return super().list(f"{tmp_path}/root{path}")

    with subprocess.Popen(
        ["sh", "-c", "printf 'Welcome'; exec sh"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as shell:
        yield Below(shell.stdin, shell.stdout)


@pytest.fixture
def setting(tmp_path, monkeypatch):
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path))
    stored = []
    site = SimpleNamespace(
        say=print, warden=SimpleNamespace(file_store=lambda data, holder: stored.append(data)), stored=stored
    )
    return (
        site,
        Enclave(Spec("e", "debian", 1)),
        Member("e-1", "", "disk", boot=OLD | {"filesystem": "ext4", "mounts": []}),
    )


def test_a_path_stays_a_path(tree, tmp_path):
    files.write(tmp_path / "root/a b'; $(exit)", b"\0\n")
    files.write(tmp_path / "root/empty", b"")
    assert (tree.read("/a b'; $(exit)"), tree.read("/empty"), tree.list("/absent")) == (b"\0\n", b"", [])
    with pytest.raises(BoltedError, match="is missing, not a regular file"):
        tree.read("/boot")


def test_microcode_that_a_member_installs_is_stored_once(tree, setting, tmp_path):
    site, _, member = setting
    running_kernel.update_firmware(*setting, tree)
    files.write(tmp_path / "root/usr/lib/firmware/intel-ucode/06-55-04", b"new microcode")
    tree.digests = lambda paths: [files.sha256(tree.read(path)) for path in paths]
    for _ in range(2):
        running_kernel.update_firmware(*setting, tree)
    (stored,) = site.stored
    assert b"new microcode" in stored and member.boot["firmware"] == files.describe(stored)


def test_a_new_kernel_is_stored_once_and_a_snapshot_brings_the_old_one_back(tree, setting):
    site, _, member = setting
    member.note_snapshot("before")
    running_kernel.update(*setting, tree)
    member.note_snapshot("after")
    running_kernel.update(*setting, tree)
    assert [files.describe(one) for one in site.stored] == [
        member.boot[key] for key in ("kernel", "modules", "more_modules")
    ]
    assert site.stored[0] == SYSTEM[f"/boot/vmlinuz-{disks.RELEASE}"]
    member.begin_restore("before")
    member.end_restore()
    assert OLD.items() <= member.boot.items()
    member.begin_restore("after")
    member.end_restore()
    assert member.boot["release"] == disks.RELEASE


@pytest.mark.parametrize("unlisted", ["/boot/vmlinuz", "iscsi_tcp.ko"])
def test_a_watched_member_cannot_give_itself_an_unlisted_kernel_or_module(tree, setting, unlisted):
    site, enclave, member = setting

    def allow(paths):
        listed = json.dumps({"digests": [files.sha256(SYSTEM[one]) for one in paths]}).encode()
        files.write(enclave.folder / "allowlist.json", listed)
        enclave.watch = {"enforce": True, "allowlist": files.sha256(listed)}

    allow(path for path in SYSTEM if unlisted not in path)
    with pytest.raises(BoltedError, match=f"{unlisted}.* is not on the allowlist"):
        running_kernel.update(*setting, tree)
    assert (site.stored, member.boot["release"]) == ([], "5")
    allow(SYSTEM)
    running_kernel.update(*setting, tree)
    assert member.boot["release"] == disks.RELEASE


def test_a_kernel_that_could_not_open_the_disk_is_not_recorded(tree, setting):
    setting[1].spec.encrypt_disk = True
    with pytest.raises(BoltedError, match="lacks the modules"):
        running_kernel.update(*setting, tree)
