"""What a controller makes of the warden's answers."""

import json
import socket
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.client.gateway import Gateway, GatewayDown


def call(tmp_path, answer, own_gateway=False):
    (key := tmp_path / "key").touch()
    place = {"gateway_address": "gateway.example", "gateway_port": 22, "gateway_user": "root"}
    gateway = Gateway(SimpleNamespace(**place, gateway_key=key, gateway_host_key=key, own_gateway=own_gateway))
    ours, theirs = socket.socketpair()
    gateway.connect = lambda *_: ours
    with theirs:
        theirs.sendall(json.dumps(answer).encode() + b"\n")
        return gateway.call("describe")


def test_an_answer_in_this_format_is_taken(tmp_path):
    assert call(tmp_path, {"format": 2, "result": "yes"}) == "yes"


@pytest.mark.parametrize(("own", "fix"), [(True, "run firmware_build and gateway_deploy"), (False, "ask the provider")])
def test_a_gateway_of_an_earlier_release_is_named_with_the_fix(tmp_path, own, fix):
    with pytest.raises(GatewayDown, match=f"has an earlier release of bolted.metal: {fix}"):
        call(tmp_path, {"error": "1 validation error for Request\nformat\n  Input should be 1"}, own)
