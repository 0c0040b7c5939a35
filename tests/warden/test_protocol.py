"""The controller's typed methods and the warden's table of calls say the same thing."""

import inspect
import re
import types
import typing
from ipaddress import IPv4Address, IPv4Network
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict, get_args, get_origin, get_type_hints

import pytest
from pydantic import BaseModel

from ansible_collections.bolted.metal.plugins.module_utils import check_mode
from ansible_collections.bolted.metal.plugins.module_utils.client.warden import Warden
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from support import CHECKOUT
from warden.api import CALLS

METHODS = {name: method for name, method in inspect.getmembers(Warden, inspect.isfunction) if name[0] != "_"}


class Fields(NamedTuple):
    """A JSON object with known keys, or the arguments of a call."""

    types: dict
    required: set


def arguments_of(function):
    hints, parameters = get_type_hints(function), list(inspect.signature(function).parameters.values())[1:]
    return Fields(
        {one.name: hints[one.name] for one in parameters}, {one.name for one in parameters if one.default is one.empty}
    )


def as_json(hint):
    """Drop from a type what JSON does not show. The warden checks patterns and ranges when a call is made."""
    if get_origin(hint) is Annotated:
        return as_json(get_args(hint)[0])
    if typing.is_typeddict(hint):
        return Fields(get_type_hints(hint), set(hint.__required_keys__))
    if inspect.isclass(hint) and issubclass(hint, BaseModel):
        fields = hint.model_fields.items()
        return Fields({key: one.annotation for key, one in fields}, {key for key, one in fields if one.is_required()})
    return str if hint in (IPv4Address, IPv4Network) else hint


def alternatives(hint):
    if get_origin(hint) in (typing.Union, types.UnionType):
        return [one for part in get_args(hint) for one in alternatives(part)]
    return [as_json(hint)]


def mismatches(sent, read, place):
    """Say where a value of the type `sent` might not be of the type `read`."""
    found = []
    for one in alternatives(sent):
        found += min((_mismatches(one, other, place) for other in alternatives(read)), key=len)
    return found


def _mismatches(sent, read, place):
    if read is Any:
        return []
    if isinstance(sent, Fields) and isinstance(read, Fields):
        found = [f"{place}.{key} is known to one side only" for key in sorted(sent.types.keys() ^ read.types.keys())]
        for key in sorted(sent.types.keys() & read.types.keys()):
            if key in read.required and key not in sent.required:
                found.append(f"{place}.{key} may be left out")
            found += mismatches(sent.types[key], read.types[key], f"{place}.{key}")
        return found
    if get_origin(sent) is get_origin(read) is dict:  # JSON's keys are always text
        return mismatches(get_args(sent)[1], get_args(read)[1], f"{place}[]")
    if get_origin(sent) is get_origin(read) in (list, tuple) and len(get_args(sent)) == len(get_args(read)):
        pairs = zip(get_args(sent), get_args(read), strict=True)
        return [line for one, other in pairs for line in mismatches(one, other, f"{place}[]")]
    if get_origin(sent) is get_origin(read) is Literal:
        fits = set(get_args(sent)) <= set(get_args(read))
    elif get_origin(read) is Literal:  # which, like a pattern, is checked when the call is made
        fits = sent is type(get_args(read)[0])
    else:
        fits = sent is read
    return [] if fits else [f"{place} has another type"]


def disagreements(method, handler):
    answer, expected = get_type_hints(handler)["return"], get_type_hints(method)["return"]
    return [
        *mismatches(arguments_of(method), arguments_of(handler), "arguments"),
        *mismatches(answer, expected, "answer"),
    ]


def invoke(name):
    """Call a method with each argument's name as its value. Return what it sent, and what it gave back."""
    sent = []

    def call(call, data=b"", /, **arguments):
        sent.append((call, arguments | ({"data": data} if data else {})))
        return "the answer"

    warden = Warden(types.SimpleNamespace(call=call))
    return sent, METHODS[name](warden, **{key: key for key in arguments_of(METHODS[name]).types})


def test_both_sides_have_the_same_calls():
    assert sorted(METHODS) == sorted(CALLS)


@pytest.mark.parametrize("name", CALLS)
def test_both_sides_have_the_same_arguments_and_answer(name):
    assert disagreements(METHODS[name], CALLS[name].handler) == []


@pytest.mark.parametrize("name", CALLS)
def test_a_method_sends_its_own_call_with_every_argument(name):
    sent, returned = invoke(name)
    assert sent == [(name, {key: key for key in arguments_of(CALLS[name].handler).types})]
    assert returned == (None if get_type_hints(METHODS[name])["return"] is types.NoneType else "the answer")


@pytest.mark.parametrize("name", CALLS)
def test_check_mode_forbids_exactly_the_calls_that_change_something(name, monkeypatch):
    monkeypatch.setattr(check_mode, "active", True)
    if CALLS[name].changes:
        with pytest.raises(BoltedError, match=f"it needs to ask the gateway for {name}: nothing was changed"):
            invoke(name)
    else:
        assert len(invoke(name)[0]) == 1


def test_the_controller_uses_every_call_and_only_through_its_method():
    sources = {path: path.read_text() for path in (CHECKOUT / "plugins").rglob("*.py")}
    assert set(CALLS) - set(re.findall(r"warden\.(\w+)[(,]", "".join(sources.values()))) == set()
    assert [path.name for path, text in sources.items() if "gateway.call" in text] == ["caller.py"]


class Stored(BaseModel):
    size: int
    notes: list[str] = []


class Answer(TypedDict):
    trust: Literal["revoked", "unreachable"]


def handler(self, name: Annotated[str, "a pattern"], disk: Stored | None) -> dict[str, Answer]: ...


def shaped(**fields):
    return TypedDict("Shaped", fields)


DISK = shaped(size=int, notes=list[str])


@pytest.mark.parametrize(
    ("drift", "expected"),
    [
        ({}, None),
        ({"name": int}, "arguments.name has another type"),
        ({"name": str | None}, "arguments.name has another type"),
        ({"name": Any}, "arguments.name has another type"),
        ({"disk": shaped(size=int)}, "arguments.disk.notes is known to one side only"),
        ({"disk": shaped(size=int, notes=list[str], more=int)}, "arguments.disk.more is known to one side only"),
        ({"disk": shaped(size=NotRequired[int], notes=list[str])}, "arguments.disk.size may be left out"),
        ({"disk": shaped(size=int, notes=list[int])}, "arguments.disk.notes[] has another type"),
        ({"return": list[Answer]}, "answer has another type"),
        ({"return": dict[str, shaped(trust=Literal["revoked"])]}, "answer[].trust has another type"),
    ],
)
def test_the_comparison_notices_a_drift(drift, expected):
    def method(self, name, disk): ...

    method.__annotations__ = {"name": str, "disk": DISK, "return": dict[str, Answer]} | drift
    assert disagreements(method, handler) == ([expected] if expected else [])
