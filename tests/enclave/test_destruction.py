"""Trust rule 9: an enclave's run destroys only through one module, and only what its record names."""

import ast
from types import SimpleNamespace
from unittest import mock

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.enclave import destruction
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request.spec import Spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import record
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.share import Share
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from support import CHECKOUT

DESTRUCTIVE = {
    "disk_delete", "drop_blank", "disk_write", "snapshot_restore", "snapshot_delete", "share_restore", "share_delete",
}  # fmt: skip


def users(folder, names):
    return {
        path.relative_to(CHECKOUT / folder).as_posix()
        for path in (CHECKOUT / folder).rglob("*.py")
        if any(getattr(node, "attr", None) in names for node in ast.walk(ast.parse(path.read_text())))
    }


def test_only_the_seam_asks_the_warden_to_destroy():
    assert users("plugins", DESTRUCTIVE) == {"module_utils/enclave/destruction.py"}


def test_the_manual_lists_every_other_place_that_ends_an_admission_or_removes_an_image():
    assert users("plugins/module_utils/enclave", {"disconnect", "revoke"}) == {
        "destruction.py", "steps/session.py", "watch/revocations.py",
    }  # fmt: skip
    removers = {
        path.name for path in (CHECKOUT / "services/warden").rglob("*.py") if "remove_image(" in path.read_text()
    }
    assert removers == {"removal.py", "disks.py", "images.py", "imports.py"}


@pytest.fixture
def enclave(tmp_path, monkeypatch):
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path))
    made = Enclave(Spec("e", "debian", 1, subnet="10.1.0.0/24"), shares={"data": Share(1, "nfs", 1, None)})
    made.add_members()
    record.save(made)
    return made


@pytest.fixture
def site():
    service = mock.Mock()
    service.move.return_value = SimpleNamespace(errors={})
    return SimpleNamespace(warden=mock.Mock(), service=service)


ACTS = {
    "disk": (lambda site, one: destruction.delete_disk(site, one, "disk"), lambda one: setattr(one, "deleting", True)),
    "restore": (
        lambda site, one: destruction.restore_disk(site, one.members["e-1"]),
        lambda one: one.members["e-1"].begin_restore("monday"),
    ),
    "share": (
        lambda site, one: destruction.delete_share(site, one, "data"),
        lambda one: setattr(one.shares["data"], "deleting", True),
    ),
    "share's restore": (
        lambda site, one: destruction.restore_share(site, one, "data"),
        lambda one: setattr(one.shares["data"], "restoring", "monday"),
    ),
}


@pytest.mark.parametrize("act", ACTS)
def test_an_act_needs_its_intent_in_the_record(site, enclave, act):
    perform, intend = ACTS[act]
    with pytest.raises(BoltedError, match="nothing was changed"):
        perform(site, enclave)
    assert site.warden.mock_calls == []
    intend(enclave)
    perform(site, enclave)
    assert len(site.warden.mock_calls) == 1


def test_a_running_member_is_not_cut_off_as_one_that_was_never_admitted(site, enclave):
    member = enclave.members["e-1"]
    member.give_keys("n1", "mac", {"serial": "1"})
    member.admit()
    with pytest.raises(BoltedError, match="e-1 is running"):
        destruction.cut_power(site, enclave, {"e-1": destruction.Grounds.NOT_ADMITTED}, "")
    assert member.admitted and site.service.mock_calls == []
    destruction.cut_power(site, enclave, {"e-1": destruction.Grounds.NAMED}, "")
    site.service.move.assert_called_once_with({"n1": {"move": "hold", "reason": "the tenant named it"}})


def test_keys_go_last_and_take_unfinished_copies_with_them(enclave):
    enclave.deleting = True
    (enclave.folder / ".abc.bolted-unfinished").write_text("keys")
    (enclave.folder / ".gitignore").write_text("")
    with pytest.raises(BoltedError, match="still has nodes, disks or shares"):
        destruction.delete_keys(enclave)
    enclave.shares.clear()
    assert destruction.delete_keys(enclave) == ["enclave.json"]
    assert [path.name for path in enclave.folder.iterdir()] == [".gitignore"]
