"""`make test`, `make test-full` and `make scenarios`, on a stand-in for the lab and a real git repository."""

import subprocess

import pytest

from emulator.paths import LabError
from emulator.suite import command, scenarios
from emulator.suite.results import Result

TEST = ["--new-lab"]
FULL = ["--new-lab", "--keep-going", "--resume"]


class Lab:
    """Notes what is done to it. `during` says what happens in a scenario, which fails if it is in `failing`."""

    def __init__(self, checkout):
        self.checkout, self.steps, self.failing, self.during, self.taken = checkout, [], set(), {}, ""

    def make_anew(self, scenario):
        if "new lab" in self.failing:
            raise LabError("a new lab could not be made")
        self.steps.append("new lab")
        self.taken = ""

    def remove(self):
        self.steps.append("down")

    def is_deployed(self):
        return "deploy" not in self.failing

    def not_idle(self):
        return self.taken

    def take_a_node(self):
        self.taken = "not every node is free: node1"

    def keep_logs(self, scenario):
        self.steps.append("logs")

    def run(self, scenario):
        self.steps.append(scenario)
        self.during.get(scenario, list)()
        if scenario in self.failing:
            return Result(scenario, "failed", 2, 3, 30, "FAILURE test_it")
        return Result(scenario, "passed", 3, 3, 90)

    def make(self, *arguments):
        self.steps = []
        return command.main(list(arguments)), ", ".join(self.steps)

    def commit(self):
        git = ["git", "-C", self.checkout, "-c", "user.name=Lab", "-c", "user.email=lab@example.org"]
        for words in (["init"], ["add", "."], ["commit", "--allow-empty", "--no-gpg-sign", "--message=Change"]):
            subprocess.run([*git, *words], check=True, capture_output=True)


@pytest.fixture
def lab(monkeypatch, tmp_path):
    lab = Lab(tmp_path / "checkout")
    for name in "cab":
        (lab.checkout / "molecule" / name).mkdir(parents=True)
        (lab.checkout / "molecule" / name / "molecule.yml").touch()
    (lab.checkout / "molecule/harness").mkdir()
    for name in (*command.LAB_SETTINGS, "PYTEST_ADDOPTS", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
        monkeypatch.delenv(name, raising=False)
    lab.commit()
    for module in (command, scenarios):
        monkeypatch.setattr(module, "CHECKOUT", lab.checkout)
    monkeypatch.setattr(scenarios, "RESULTS", tmp_path / "results")
    monkeypatch.setattr(scenarios, "Lab", lambda: lab)
    return lab


def rows(capsys):
    return [" ".join(line.split()) for line in capsys.readouterr().out.rpartition("Minutes\n")[2].splitlines()]


def test_scenarios_that_pass_share_one_lab(lab):
    assert lab.make(*FULL) == (0, "new lab, a, b, c, down")


def test_the_upgrade_has_a_lab_of_its_own_and_comes_last(lab):
    for name in ("upgrade", "watch"):
        (lab.checkout / "molecule" / name).mkdir()
        (lab.checkout / "molecule" / name / "molecule.yml").touch()
    assert lab.make(*TEST) == (0, "new lab, a, b, c, watch, new lab, upgrade, down")
    assert lab.make(*TEST, "upgrade", "a") == (0, "new lab, upgrade, new lab, a, down")


def test_an_unknown_scenario_is_refused_before_the_lab_is_touched(lab):
    with pytest.raises(LabError, match=r"there is no scenario 'harness': choose from a, b, c$"):
        lab.make(*FULL, "a", "harness")
    assert lab.steps == []


def test_a_full_run_goes_on_in_a_new_lab_and_resumes_with_what_failed(lab, capsys):
    lab.failing = {"b"}
    assert lab.make(*FULL) == (1, "new lab, a, b, logs, new lab, c, down")
    assert rows(capsys) == ["a passed 3 1.5", "b failed 2 of 3 0.5", "c passed 3 1.5", "Total 9 3.5"]
    lab.failing = set()
    assert lab.make(*FULL) == (0, "new lab, b, down")
    assert rows(capsys) == ["a passed earlier 3 1.5", "b passed 3 1.5", "c passed earlier 3 1.5", "Total 9 4.5"]
    assert lab.make(*FULL) == (0, "down")


def test_make_test_stops_at_a_failure_and_never_resumes(lab, capsys):
    lab.make(*FULL)
    lab.failing = {"c"}
    assert lab.make(*TEST, "c", "a") == (1, "new lab, c, logs, down")
    assert rows(capsys)[:2] == ["c failed 2 of 3 0.5", "a not run - -"]


def test_a_scenario_that_keeps_a_node_has_failed(lab, capsys):
    lab.during["a"] = lab.take_a_node
    assert lab.make(*FULL, "a", "b") == (1, "new lab, a, logs, new lab, b, down")
    assert "a: its tests passed, but afterwards not every node is free: node1" in capsys.readouterr().out
    assert lab.make(*FULL, "a", "b") == (1, "new lab, a, logs, down")


def test_a_lab_that_cannot_be_made_fails_the_run(lab, capsys):
    lab.failing = {"new lab"}
    assert lab.make(*FULL, "a") == (1, "down")
    assert rows(capsys)[0] == "a not run - -"


def test_an_interrupted_run_shows_its_table_removes_the_lab_and_can_be_resumed(lab, capsys):
    def interrupt():
        raise KeyboardInterrupt

    lab.during["b"] = interrupt
    with pytest.raises(KeyboardInterrupt):
        lab.make(*FULL)
    assert lab.steps[-1] == "down" and rows(capsys)[:2] == ["a passed 3 1.5", "b not run - -"]
    lab.during = {}
    assert lab.make(*FULL) == (0, "new lab, b, c, down")


def test_starting_afresh_forgets_the_named_scenarios_even_if_they_then_fail(lab):
    lab.make(*FULL)
    lab.failing = {"a"}
    assert lab.make(*FULL, "--afresh", "a") == (1, "new lab, a, logs, down")
    assert lab.make(*FULL) == (1, "new lab, a, logs, down")


@pytest.mark.parametrize("change", ["commit", "edit", "new file", "another lab", "fewer tests"])
def test_a_pass_does_not_count_after_a_change(lab, monkeypatch, change):
    lab.make(*FULL, "a")
    {
        "commit": lab.commit,
        "edit": lambda: (lab.checkout / "molecule/a/molecule.yml").write_text("---"),
        "new file": (lab.checkout / "new").touch,
        "another lab": lambda: monkeypatch.setenv("LAB_SWITCH", "ios"),
        "fewer tests": lambda: monkeypatch.setenv("PYTEST_ADDOPTS", "-k one"),
    }[change]()
    assert lab.make(*FULL, "a") == (0, "new lab, a, down")


def test_a_pass_on_a_changed_tree_is_not_remembered(lab):
    (lab.checkout / "new").touch()
    lab.make(*FULL, "a")
    (lab.checkout / "new").unlink()
    assert lab.make(*FULL, "a") == (0, "new lab, a, down")


def test_nothing_is_remembered_once_the_tree_has_changed_in_mid_run(lab):
    lab.during = {"b": (lab.checkout / "new").touch, "c": (lab.checkout / "new").unlink}
    lab.make(*FULL)
    lab.during = {}
    assert lab.make(*FULL) == (0, "new lab, b, c, down")


def test_the_users_own_lab_is_kept_and_is_used_only_while_every_node_is_free(lab, capsys):
    lab.failing, lab.during = {"a", "b"}, {"b": lab.take_a_node}
    assert lab.make() == (1, "a, logs, b, logs")
    assert "c cannot start, as not every node is free: node1" in capsys.readouterr().err


def test_no_scenario_starts_on_a_lab_that_the_last_one_left_half_deployed(lab, capsys):
    lab.during = {"b": lambda: lab.failing.update({"b", "deploy"})}
    assert lab.make() == (1, "a, b, logs")
    assert "c cannot start, as the lab is not deployed whole: run 'make lab'" in capsys.readouterr().err
