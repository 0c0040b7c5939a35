"""Runs random histories in the simulated site, on every core, and shrinks those that break a rule."""

import argparse
import gc
import multiprocessing
import os
import sys
import textwrap
import time
from collections import defaultdict
from functools import partial

from .histories import explore, replay
from .shrinking import shrink


def _kinds(length, seed):
    return seed, list(dict.fromkeys(breach.kind for breach in explore(seed, length)[1]))


def _show_step(step, runs):
    print(f"    {step}")
    for run in runs:
        said = f": {run.lines[-1].splitlines()[0][:150]}" if run.outcome == "failed" else ""
        print(f"        # {run.outcome}{said}")


def _explain(seed, length, kind):
    steps, breaches = explore(seed, length)
    print(f"\nSEED={seed} STEPS={length}: {kind}")
    breaches = replay(shrink(steps, kind), _show_step)
    print(textwrap.indent(next(breach.detail for breach in breaches if breach.kind == kind), "  "), flush=True)


def _search(seeds, length):
    """Return the seeds that led to each kind of breach."""
    found = defaultdict(list)
    explore(0, 1)  # What is loaded or built on first use is then shared by all workers.
    gc.freeze()
    gc.set_threshold(100_000)
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as workers:
        for seed, kinds in workers.imap(partial(_kinds, length), seeds, chunksize=2):
            for kind in kinds:
                found[kind].append(seed)
    return found


def main():
    parser = argparse.ArgumentParser(prog="python -m simulation", description=__doc__)
    parser.add_argument("--histories", type=int, default=1000)
    parser.add_argument("--first", type=int, default=1, help="the seed of the first history")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--shrink", type=int, default=3, help="how many kinds of breach to shrink a history for")
    parser.add_argument("--seed", type=int, help="replay this history, and shrink it for each breach")
    given, began = parser.parse_args(), time.monotonic()
    if given.seed is None:
        seeds = range(given.first, given.first + given.histories)
        found = _search(seeds, given.steps)
    else:
        seeds, (steps, _) = [given.seed], explore(given.seed, given.steps)
        found = {breach.kind: seeds for breach in replay(steps, _show_step)}
    print(f"{len(seeds)} histories of {given.steps} steps in {time.monotonic() - began:.0f} s")
    for kind, where in sorted(found.items()):
        print(f"{len(where):5} from SEED={where[0]:<6} {kind}")
    for kind in list(found)[: given.shrink] if given.seed is None else found:
        _explain(found[kind][0], given.steps, kind)
    failed = len({seed for kind in found for seed in found[kind]})
    print(f"{len(seeds) - failed} histories pass, and {failed} fail")
    return int(bool(found))


if __name__ == "__main__":
    # The order of a set of names decides the order of some acts, so a replay needs the same hashes.
    if os.environ.get("PYTHONHASHSEED") != "0":
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONHASHSEED": "0"})
    sys.exit(main())
