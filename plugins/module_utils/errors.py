"""The one error that users see."""

from typing import TypeVar

Value = TypeVar("Value")


class BoltedError(Exception):
    """Its text names the cause and the fix. Plugins show it with no traceback."""


def printable(text: object, limit: int = 300) -> str:
    """Make text from a node safe for a terminal, a log and the isolation service."""
    return "".join(letter if " " <= letter <= "~" else "?" for letter in str(text)[:limit])


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def not_none(value: Value | None) -> Value:
    """What an earlier step has set."""
    if value is None:
        raise AssertionError("a step ran out of order")
    return value
