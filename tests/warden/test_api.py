"""How the warden answers one request."""

import hashlib
import io
import json

import pytest

from warden import api
from warden.storage import Storage


def ask(warden, call, data=b"", length=None, **arguments):
    request = {"format": 2, "call": call, "arguments": arguments, "length": len(data) if length is None else length}
    answer = api.respond(warden, io.BytesIO(json.dumps(request).encode() + b"\n" + data))
    assert answer.endswith(b"\n")
    fields = json.loads(answer)
    assert fields.pop("format") == 2
    return fields


def test_a_call_is_answered_with_its_result(gateway):
    assert ask(gateway.warden, "unconfirmed", name="a") == {"result": ["a-1", "a-2", "a-3"]}


def test_a_refusal_is_answered_with_its_text(gateway):
    answer = ask(gateway.warden, "unconfirmed", name="b")
    assert answer == {"error": "the gateway does not know b: run enclave_create"}


def test_only_calls_in_the_table_are_carried_out(gateway):
    answer = ask(gateway.warden, "jobs")
    assert answer == {"error": "this gateway does not know 'jobs': deploy it again from this release"}


def test_a_bad_argument_is_refused_and_not_quoted(gateway):
    error = ask(gateway.warden, "crl", name="A Secret")["error"]
    assert "should match pattern" in error
    assert "A Secret" not in error


def test_data_is_taken_only_when_it_is_whole(gateway):
    stored = gateway.spool.allowlist(hashlib.sha256(b"list").hexdigest())
    assert ask(gateway.warden, "set_allowlist", b"list", length=5) == {"error": "the request was cut short"}
    assert not stored.exists()
    assert ask(gateway.warden, "set_allowlist", b"list") == {"result": None}
    assert stored.read_bytes() == b"list"


@pytest.mark.parametrize("line", [b"", b"nonsense\n", b'{"call": "describe", "arguments": {}}\n'])
def test_a_line_that_is_no_request_is_refused(gateway, line):
    assert "validation error for Request" in json.loads(api.respond(gateway.warden, io.BytesIO(line)))["error"]


@pytest.mark.parametrize(("version", "fix"), [(1, "upgrade bolted.metal"), (3, "deploy it again from this release")])
def test_a_controller_of_another_release_changes_nothing_and_is_told_what_to_do(gateway, version, fix):
    request = json.dumps({"format": version, "call": "set_allowlist", "arguments": {}, "length": 4}).encode()
    assert json.loads(api.respond(gateway.warden, io.BytesIO(request + b"\nlist")))["error"].endswith(fix)
    assert not gateway.spool.allowlist(hashlib.sha256(b"list").hexdigest()).exists()


def test_each_handler_is_given_an_instance_of_its_own_class(gateway):
    gateway.warden.storage = Storage(gateway.settings, list)
    assert {name: type(part_of(gateway.warden)).__name__ for name, part_of in api.PARTS.items()} == {
        name: name for name in api.PARTS
    }
