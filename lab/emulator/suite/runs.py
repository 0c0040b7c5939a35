"""Running scenarios one after another, so that one that fails does not spoil the next."""

from collections.abc import Iterator
from dataclasses import replace

from ..paths import LabError
from .history import History
from .results import Result
from .scenarios import UPGRADE, Lab


def _run(lab: Lab, scenario: str) -> Result:
    result = lab.run(scenario)
    if result.passed and (why := lab.not_idle()):
        result = replace(result, outcome="failed", why=f"its tests passed, but afterwards {why}")
    if not result.passed:
        lab.keep_logs(scenario)
    return result


def on_the_lab_that_is_up(lab: Lab, scenarios: list[str]) -> Iterator[Result]:
    """The lab is the user's, so it is never replaced. The run ends when a failure leaves nodes in use."""
    for scenario in scenarios:
        if why := lab.not_idle():
            raise LabError(f"{scenario} cannot start, as {why}")
        if scenario != UPGRADE and not lab.is_deployed():
            raise LabError(f"{scenario} cannot start, as the lab is not deployed whole: run 'make lab' first")
        yield _run(lab, scenario)


def on_new_labs(lab: Lab, scenarios: list[str], history: History | None, keep_going: bool) -> Iterator[Result]:
    """A failure may leave anything behind, such as a stopped service, so the next scenario gets a new lab."""
    sound = False
    for scenario in scenarios:
        if history and (earlier := history.recall(scenario)):
            yield earlier
            continue
        if not sound or scenario == UPGRADE:
            lab.make_anew(scenario)
        result = _run(lab, scenario)
        if history:
            history.note(result)
        yield result
        sound = result.passed and scenario != UPGRADE
        if not (result.passed or keep_going):
            return
