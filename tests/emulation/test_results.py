"""A scenario's result, read from a report that the real pytest wrote."""

import subprocess
import sys

import pytest

from emulator.suite import results

MIXED = """
import pytest
@pytest.fixture
def untidy():
    yield
    raise RuntimeError("a node was left")
def test_good(): pass
def test_bad(untidy): assert 1 == 2
def test_left_out(): pytest.skip("no tool")
"""


def report_of(folder, tests):
    (folder / "test_it.py").write_text(tests)
    command = [sys.executable, "-m", "pytest", "--tb=short", "--junit-xml=junit.xml", "test_it.py"]
    subprocess.run(command, cwd=folder, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, capture_output=True, check=False)
    return folder / "junit.xml"


def test_a_pass_needs_both_the_report_and_molecules_exit_code(tmp_path):
    report = report_of(tmp_path, "def test_good(): pass")
    assert results.from_report("one", 0, report, 6) == results.Result("one", "passed", 1, 1, 6)
    failed = results.from_report("one", 2, report, 6)
    assert (failed.outcome, failed.why) == ("failed", "Molecule exited with 2: see its output above")


def test_each_test_counts_once_and_a_skipped_one_has_not_passed(tmp_path):
    result = results.from_report("one", 0, report_of(tmp_path, MIXED), 6)
    assert (result.outcome, result.tests_passed, result.tests) == ("failed", 1, 3)
    for said in ("FAILURE test_it::test_bad", "assert 1 == 2", "a node was left", "SKIPPED test_it::test_left_out"):
        assert said in results.summary([result])


@pytest.mark.parametrize("text", [None, "", "<testsuites/>"])
def test_a_scenario_that_ran_no_test_has_failed(tmp_path, text):
    if text is not None:
        (tmp_path / "junit.xml").write_text(text)
    result = results.from_report("one", 0, tmp_path / "junit.xml", 6)
    assert (result.outcome, result.why) == ("failed", "it ran no test")
