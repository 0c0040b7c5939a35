"""The controller against an agent that is hostile."""

import socket
import threading
import time
from contextlib import suppress

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.client.agent import MAX_ANSWER, Agent, NoAnswer
from ansible_collections.bolted.metal.plugins.module_utils.judge.reader import BadEvidence


class Answering:
    """In the gateway's place: each connection gets these pieces, with a pause after each."""

    def __init__(self, pieces, pause=0):
        self.pieces, self.pause = pieces, pause

    def connect(self, _, timeout):
        ours, theirs = socket.socketpair()

        def answer():
            with theirs, suppress(OSError):
                theirs.recv(1 << 16)
                for piece in self.pieces:
                    theirs.sendall(piece)
                    time.sleep(self.pause)

        threading.Thread(target=answer, daemon=True).start()
        ours.settimeout(timeout)
        return ours


def ask(body, status=200):
    return Agent(Answering([b"HTTP/1.1 %d X\r\n\r\n" % status, body]), "node").ask("/x")


def test_an_answer_is_read_up_to_its_limit_and_no_further():
    assert ask(b'{"results": {"a": 1}}'.ljust(MAX_ANSWER)) == {"a": 1}
    with pytest.raises(BadEvidence, match="more than 6 MiB"):
        ask(b'{"results": {}}'.ljust(MAX_ANSWER + 1))


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b"[" * 100_000, b'{"results": 1}'], ids=range(5))
def test_nonsense_is_bad_evidence(body):
    with pytest.raises(BadEvidence):
        ask(body)


def test_what_an_agent_says_cannot_drive_a_terminal():
    with pytest.raises(BadEvidence, match=r"^its agent says: \?\[2Jpassed\?$"):
        ask(b'{"status": "\\u001b[2Jpassed\\n"}', 400)


def test_an_agent_that_drips_is_given_up_on():
    with pytest.raises(NoAnswer, match="hung"):
        Agent(Answering([b"HTTP/1.1 200 OK\r\n\r\n", *[b" "] * 1000], 0.05), "node").ask("/x", timeout=0.3)
