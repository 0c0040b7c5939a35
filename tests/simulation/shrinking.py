"""Cuts a failing history down, with Hypothesis, to a few steps that still lead to the same kind of breach."""

import random
from functools import cache

from hypothesis import HealthCheck, Phase, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from .histories import Step, replay

SETTINGS = settings(
    database=None,
    deadline=None,
    max_examples=100,
    phases=(Phase.generate, Phase.shrink),
    suppress_health_check=list(HealthCheck),
)


def _without_fault(step):
    return Step(step.method, step.arguments, {key: value for key, value in step.options.items() if key != "fault"})


def shrink(steps, kind):
    """Hypothesis draws a number for each step, and shrinks it: 0 leaves the step out, and 1 leaves out its fault."""

    def chosen(numbers):
        return [
            step if number > 1 else _without_fault(step) for step, number in zip(steps, numbers, strict=True) if number
        ]

    @cache
    def fails(numbers):
        return any(breach.kind == kind for breach in replay(chosen(numbers), until=kind))

    def capped(numbers):
        return tuple(
            min(number, 2 if "fault" in step.options else 1) for step, number in zip(steps, numbers, strict=True)
        )

    strategy = st.tuples(*[st.integers(0, 255)] * len(steps)).map(capped)
    try:
        return chosen(find(strategy, fails, settings=SETTINGS, random=random.Random(0)))
    except NoSuchExample:
        return steps
