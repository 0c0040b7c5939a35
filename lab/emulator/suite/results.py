"""How each scenario ended, and the table that shows it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree


@dataclass(frozen=True)
class Result:
    scenario: str
    outcome: Literal["passed", "passed earlier", "failed", "not run"]
    tests_passed: int = 0
    tests: int = 0
    seconds: float = 0
    why: str = ""

    @property
    def passed(self) -> bool:
        return self.outcome in ("passed", "passed earlier")


def _gist(traceback: str) -> list[str]:
    lines = traceback.splitlines()
    places = [line for line in lines if ": in " in line]
    said = [line for line in lines if line.startswith("E ")]
    return [*places[:2], *said[-12:]]


def from_report(scenario: str, exit_code: int, report: Path, seconds: float) -> Result:
    """Judge a run by Molecule's exit code and pytest's JUnit report. Molecule exits with 0 when it finds no test."""
    try:
        cases = list(ElementTree.parse(report).iter("testcase"))
    except (FileNotFoundError, ElementTree.ParseError):
        cases = []
    tests, unsound, why = set(), set(), []
    for case in cases:
        # A test that fails both in its body and in its teardown is listed twice.
        name = f"{case.get('classname')}::{case.get('name')}"
        tests.add(name)
        for problem in case:
            if problem.tag in ("failure", "error", "skipped"):
                unsound.add(name)
                why += [f"{problem.tag.upper()} {name}", *_gist(problem.text or "")]
    if not why and exit_code != 0:
        why = [f"Molecule exited with {exit_code}: see its output above"]
    if not why and not tests:
        why = ["it ran no test"]
    return Result(scenario, "failed" if why else "passed", len(tests - unsound), len(tests), seconds, "\n".join(why))


def table(results: Iterable[Result]) -> str:
    rows, tests, seconds = [("Scenario", "Result", "Tests", "Minutes")], 0, 0.0
    for one in results:
        count = str(one.tests) if one.tests_passed == one.tests else f"{one.tests_passed} of {one.tests}"
        figures = ("-", "-") if one.outcome == "not run" else (count, f"{one.seconds / 60:.1f}")
        rows.append((one.scenario, one.outcome, *figures))
        tests, seconds = tests + one.tests, seconds + one.seconds
    rows.append(("Total", "", str(tests), f"{seconds / 60:.1f}"))
    width = max(len(row[0]) for row in rows)
    return "\n".join(
        f"{name:{width}}  {outcome:14}  {count:>8}  {minutes:>7}" for name, outcome, count, minutes in rows
    )


def summary(results: list[Result]) -> str:
    """Molecule's own output buries a failure, so the reasons are repeated just above the table."""
    return "\n\n".join([*(f"{one.scenario}: {one.why}" for one in results if one.why), table(results)])
