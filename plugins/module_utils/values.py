"""Turns values as people type them into their one clean form, or says what is wrong with them."""

import difflib
import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from ipaddress import IPv4Address, IPv4Network
from typing import Any, NamedTuple

from .errors import BoltedError

YES, NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
MAX_MTU = 9214
DAY = 86400
UNITS = {
    "seconds": 1,
    "minutes": 60,
    "hours": 3600,
    "days": DAY,
    "weeks": 7 * DAY,
    "months": 30 * DAY,
    "years": 365 * DAY,
}


def suggest(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word, known, 1)
    return f"did you mean {close[0]}?" if close else f"choose from: {', '.join(sorted(known)[:20]) or '(none)'}"


def natural(name: str) -> list[str]:
    """Return a key by which node2 sorts before node10."""
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


class Form(NamedTuple):
    """What a kind of name may look like. Each is safe as a file's name, and cannot be taken for an option."""

    pattern: str
    words: str


# Which is also a host name, and a part of an iSCSI name.
PLAIN = Form(r"[a-z]([a-z0-9-]*[a-z0-9])?", "letters, digits and inner hyphens, starting with a letter")
PROJECT = Form(r"[a-z0-9]([a-z0-9_-]*[a-z0-9])?", "letters, digits, and inner hyphens and underscores")
DOTTED = Form(r"(?!.*\.\.)[a-z0-9]([a-z0-9._-]*[a-z0-9])?", "letters, digits, and inner dots, hyphens and underscores")
PERSON = Form(r"(?!.*\.\.)[a-z0-9]([a-z0-9._@+-]*[a-z0-9])?", "letters, digits, and inner marks from . _ @ + -")


def name(value: object, what: str, limit: int = 32, form: Form = PLAIN) -> str:
    text = "" if value is None or isinstance(value, bool) else str(value).strip().lower()
    if value is None or value == "":
        raise BoltedError(f"{what} must be set")
    if len(text) > limit or not re.fullmatch(form.pattern, text):
        raise BoltedError(f"{what} {str(value)[:80]!r} is not a valid name: use up to {limit} {form.words}")
    return text


def image(value: object, what: str) -> str:
    if isinstance(value, float):
        raise BoltedError(f"{what} was read as the number {value}: put it in quotes")
    return name(value, what, form=DOTTED)


def nodes(value: object, what: str) -> list[str]:
    """Nodes of one site, by their names there."""
    return names(value, what, form=DOTTED)


def choice(value: object, what: str, known: Collection[str]) -> str:
    text = str(value).strip().lower()
    if text not in known:
        raise BoltedError(f"{what} {str(value)[:80]!r} is unknown: {suggest(text, known)}")
    return text


def number(value: object, what: str, low: int, high: int) -> int:
    text = str(value).strip()
    if not re.fullmatch(r"[0-9]{1,9}", text) or not low <= int(text) <= high:
        raise BoltedError(f"{what} must be a whole number from {low} to {high}, not {text[:80]!r}")
    return int(text)


def size(value: object, what: str) -> int:
    """Bytes, rounded up to a MiB. As with disks' other tools, G, GB and GiB all mean 2^30."""
    match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) *([mgtp])(?:i?b|i)?", str(value).strip().lower())
    if not match or not Decimal(match[1]):
        raise BoltedError(f"{what} {str(value)[:80]!r} is not a size: write a number and a unit, such as 20G")
    return -int(-Decimal(match[1]) * 1024 ** "mgtp".index(match[2]) // 1) << 20


def items(value: object) -> list[Any]:
    """A list, where one value stands for a list of one and nothing for an empty list."""
    if value is None or value in ("", "[]", "{}"):  # as `-e name=[]` gives it
        return []
    return list(value) if isinstance(value, (list, tuple)) else [value]


def words(value: object) -> list[str]:
    """The entries of a list, or of a comma-separated text."""
    return [word.strip() for item in items(value) for word in str(item).split(",") if word.strip()]


def names(value: object, what: str, limit: int = 63, form: Form = PLAIN) -> list[str]:
    """Names in a list or in a comma-separated text, each once."""
    return list(dict.fromkeys(name(word, what, limit, form) for word in words(value)))


def network(value: object, what: str) -> IPv4Network:
    try:
        return IPv4Network(str(value).strip())
    except ValueError as error:
        raise BoltedError(f"{what} is not an IPv4 network such as 10.20.0.0/24: {error}") from None


def address(value: object, what: str) -> IPv4Address:
    try:
        return IPv4Address(str(value).strip())
    except ValueError:
        raise BoltedError(f"{what} {str(value)[:80]!r} is not an IPv4 address") from None


def mac(value: object, what: str) -> str:
    """As any vendor prints it: with colons, hyphens, dots, spaces or nothing, and with or without leading zeros."""
    groups = re.split(r"[-:. ]", value.strip().lower()) if isinstance(value, str) else []
    digits = "".join(group.zfill(2) if group and len(groups) == 6 else group for group in groups)
    if not re.fullmatch(r"[0-9a-f]{12}", digits):
        raise BoltedError(f"{what} {value!r} is not a MAC address: write six hex bytes, in quotes")
    return ":".join(re.findall("..", digits))


def duration(value: object, what: str, ambiguous: Collection[str] = ("M",)) -> int:
    """Seconds. A bare number is refused, since it could be days."""
    match = re.fullmatch(r"([0-9]{1,6}) *([A-Za-z]+)", str(value).strip())
    if match and match[2] in ambiguous:
        raise BoltedError(f"{what} {match[0]!r} is ambiguous: write {match[1]} minutes or {match[1]} months")
    seconds = (
        [int(match[1]) * size for unit, size in UNITS.items() if unit.startswith(match[2].lower())] if match else []
    )
    if not any(seconds):
        raise BoltedError(f"{what} {str(value)[:80]!r} is not a length of time: write a number and a unit, such as 30d")
    return seconds[0]


def labels(value: object, what: str) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise BoltedError(f"{what} must be a mapping, such as {{rack: a}}")
    return {str(key).strip().lower(): str(text).strip().lower() for key, text in value.items()}


def fields(value: object, what: str, required: Collection[str], optional: Collection[str] = ()) -> dict[str, Any]:
    """A mapping with all the required keys and no unknown one."""
    if not isinstance(value, Mapping):
        raise BoltedError(f"{what} must be a mapping with the keys {', '.join(required or optional)}")
    found = {str(key): item for key, item in value.items()}
    for key in sorted(found.keys() - {*required, *optional}):
        raise BoltedError(f"{what} has an unknown key {key[:80]!r}: {suggest(key, [*required, *optional])}")
    if missing := [key for key in required if found.get(key) in (None, "", [], {})]:
        raise BoltedError(f"{what} lacks {', '.join(missing)}")
    return found


def filled(given: Mapping[str, Any], keys: Collection[str], prefix: str) -> None:
    """Refuse a key that was typed with no value, where the default is not what the writer can have meant."""
    for key in keys:
        if key in given and (given[key] is None or not str(given[key]).strip()):
            raise BoltedError(f"{prefix}{key} has no value: give it one, or leave it out")


def flag(value: object, what: str) -> bool:
    return choice(value, what, (*YES, *NO)) in YES


def text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise BoltedError(f"{what} must be text: put it in quotes")
    return value
