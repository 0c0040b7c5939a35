"""A lab starts from a copy only if deploying it would give the same."""

import os

import pytest

from emulator import caches, lifecycle, prerequisites, processes, saved, switches


@pytest.fixture
def lab(lab, monkeypatch, tmp_path):
    """No lab is up, and each is removed when the next starts."""
    run, source = tmp_path / "run", tmp_path / "roles/main.yml"
    for path in (source, tmp_path / "firmware.json"):
        path.parent.mkdir(exist_ok=True)
        path.write_text("one")
    (tmp_path / "cgroup.events").write_text("populated 0\nfrozen 1")
    places = {"FOLDER": tmp_path / "deployed", "CHECKOUT": tmp_path, "FIRMWARE": tmp_path, "RUN": run}
    for name, path in places.items():
        monkeypatch.setattr(saved, name, path)
    for name, path in {"RUN": run, "LOGS": run / "logs", "READY": run / "ready", "DEMO_READY": run / "demo"}.items():
        monkeypatch.setattr(lifecycle, name, path)
    monkeypatch.setattr(lifecycle, "_cgroup", lambda: tmp_path)
    monkeypatch.setattr(lifecycle, "down", lambda: processes.run("rm", "-rf", run))
    monkeypatch.setattr(lifecycle, "_deploy", lambda: (lab.step("deploy"), (run / "keys").touch()))
    monkeypatch.setattr(lifecycle, "_deploy_for_demo", lambda: lab.step("deploy a part"))
    monkeypatch.setattr(processes, "alive", lambda pidfile: None)
    for module, name in (
        (prerequisites, "check"), (caches, "fill"), (switches, "fit"), (lifecycle, "_power_up"),
        (lifecycle, "_await_services"),
    ):  # fmt: skip
        monkeypatch.setattr(module, name, lambda *_: None)
    return lab


def test_the_second_lab_is_a_copy_of_the_first(lab, tmp_path):
    assert lab.up() == ["deploy"]
    assert lab.up() == lab.up(purpose="demo") == []
    assert (tmp_path / "run/keys").exists() and lifecycle.READY.exists()
    assert (tmp_path / "cgroup.freeze").read_text() == "0"


@pytest.mark.parametrize("changed", ["roles/main.yml", "firmware.json"])
def test_a_change_of_source_makes_the_copy_useless(lab, tmp_path, changed):
    lab.up()
    (tmp_path / changed).write_text("two")
    assert lab.up() == ["deploy"]


def test_other_settings_an_old_copy_and_tests_all_get_a_real_deploy(lab):
    lab.up()
    assert lab.up(purpose="tests") == lab.up(LAB_SWITCH="ios") == ["deploy"]
    os.utime(saved.FOLDER / "recipe", (0, 0))
    assert lab.up(LAB_SWITCH="ios") == ["deploy"]


def test_a_lab_for_the_demo_is_not_kept_and_not_taken_for_a_whole_one(lab):
    assert lab.up(purpose="demo") == ["deploy a part"]
    assert not saved.FOLDER.exists() and not lifecycle.READY.exists()
