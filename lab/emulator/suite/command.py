"""The command `lab/emulate scenarios`."""

import argparse
import os
import signal
import sys

from ..paths import CHECKOUT, LabError
from . import results, runs, scenarios
from .history import History

LAB_SETTINGS = ("LAB_CEPH", "LAB_LIGHT", "LAB_SITES", "LAB_SWITCH")


def _options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="lab/emulate scenarios")
    parser.add_argument("names", nargs="*", metavar="SCENARIO", help="all of them, if none is named")
    parser.add_argument("--new-lab", action="store_true", help="replace any lab that is up, and leave none")
    parser.add_argument("--keep-going", action="store_true", help="with --new-lab: go on after a failure")
    parser.add_argument("--resume", action="store_true", help="with --new-lab: leave out what passed on this commit")
    parser.add_argument("--afresh", action="store_true", help="with --resume: first forget that they passed")
    return parser.parse_args(arguments)


def _history(names: list[str], afresh: bool) -> History | None:
    if os.environ.get("PYTEST_ADDOPTS"):
        print("lab: PYTEST_ADDOPTS may leave tests out, so this run cannot be resumed", flush=True)
        return None
    history = History(CHECKOUT, scenarios.RESULTS, {name: os.environ.get(name, "") for name in LAB_SETTINGS})
    if not history.commit:
        print("lab: the tree is not a clean commit, so this run cannot be resumed", flush=True)
    if afresh:
        for name in names:
            history.forget(name)
    return history


def main(arguments: list[str]) -> int:
    options, lab = _options(arguments), scenarios.Lab()
    names = scenarios.choose(options.names)
    if options.new_lab:
        history = _history(names, options.afresh) if options.resume else None
        run = runs.on_new_labs(lab, names, history, options.keep_going)
    else:
        run = runs.on_the_lab_that_is_up(lab, names)
    ended = {name: results.Result(name, "not run") for name in names}
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        for result in run:
            ended[result.scenario] = result
            print(f"lab: scenario {result.scenario} {result.outcome}", flush=True)
    except LabError as error:
        print(f"lab: {error}", file=sys.stderr, flush=True)
    finally:
        signal.signal(signal.SIGTERM, before)
        print(f"\n{results.summary(list(ended.values()))}", flush=True)
        if options.new_lab:
            lab.remove()
    return 0 if all(result.passed for result in ended.values()) else 1
