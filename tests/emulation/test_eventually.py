"""The scenarios' wait ends well only when its check returns something true."""

import pytest
from harness import observe
from harness.observe import eventually


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(observe.time, "sleep", lambda seconds: None)


@pytest.mark.parametrize("answer", [None, False, 0, "", []])
def test_an_answer_that_stays_false_fails(answer):
    with pytest.raises(AssertionError) as failure:
        eventually(lambda: answer, seconds=0)
    assert f"the check still returned {answer!r} after 0 s" in str(failure.value)


def test_it_waits_through_none_and_returns_the_first_true_answer():
    assert eventually(iter([None, False, "ready", "later"]).__next__) == "ready"


def test_a_failed_assertion_is_tried_again_and_is_raised_at_the_deadline():
    tries = []

    def third_time():
        tries.append(1)
        assert len(tries) >= 3, "not yet"
        return len(tries)

    with pytest.raises(AssertionError, match="not yet"):
        eventually(third_time, seconds=0)
    assert eventually(third_time) == 3


def test_a_mistake_in_the_check_is_not_tried_again():
    answers = iter([{}, {"key": True}])
    with pytest.raises(KeyError):
        eventually(lambda: next(answers)["key"])
