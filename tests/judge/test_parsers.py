"""The parsers of what a node sends: real logs, limits, and fuzzing."""

import base64
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.bolted.metal.plugins.module_utils.judge import eventlog, judge, tpm
from ansible_collections.bolted.metal.plugins.module_utils.judge.reader import BadEvidence
from support import captured
from support.node import Node, event_log, honest_boot, policy, sized

fuzz = settings(max_examples=400, derandomize=True, deadline=None, database=None)
NODE = Node()
EK = sized(bytes.fromhex("0001000b000300b2 0000 000600800043 0010 0800 00000000") + sized(b"\xff" * 256))


@st.composite
def mutations(draw, original):
    start = draw(st.integers(0, len(original)))
    end = draw(st.sampled_from([start, start + 1, start + 4, len(original)]))
    return original[:start] + draw(st.binary(max_size=8) | st.just(b"\xff" * 4)) + original[end:]


def test_real_logs_replay_to_their_published_values():
    published = sorted(captured("eventlogs").glob("*.pcrs.json"))
    assert "glinux-laptop-locality3.pcrs.json" in [path.name for path in published]
    for path in published:
        events = eventlog.parse(path.with_name(path.name.replace(".pcrs.json", ".bin")).read_bytes())
        compared = 0
        for bank, expected in json.loads(path.read_bytes()).items():
            for pcr, value in eventlog.replay(events, bank).items():
                if str(pcr) in expected:
                    assert value == expected[str(pcr)].lower(), (path.name, bank, pcr)
                    compared += 1
        assert compared >= 8, path.name


def test_every_real_log_is_read_to_its_end():
    assert min(len(eventlog.parse(path.read_bytes())) for path in captured("eventlogs").glob("*.bin")) > 20


@pytest.mark.parametrize("padding", [b"\x00", b"\xff"])
def test_a_log_is_read_up_to_its_limit_and_no_further(padding):
    log = event_log(honest_boot())
    assert eventlog.parse(log.ljust(eventlog.MAX_SIZE, padding)) == eventlog.parse(log)
    with pytest.raises(BadEvidence, match="larger than 4 MiB"):
        eventlog.parse(log.ljust(eventlog.MAX_SIZE + 1, padding))


def test_an_oversized_quote_is_refused_unread():
    assert judge(NODE.evidence(quote="r" * (tpm.MAX_QUOTE + 1)), policy()).reason == "the quote is larger than 16 KiB"


@fuzz
@given(mutations(event_log(honest_boot())) | st.binary(max_size=100))
def test_a_damaged_log_is_refused_or_says_the_same_of_what_ran(log):
    if judge(NODE.evidence(eventlog=log), policy()).passed:
        assert eventlog.measured(eventlog.parse(log))[4] == honest_boot()[4]


@fuzz
@given(st.data(), st.integers(0, 2))
def test_a_damaged_quote_is_refused_or_proves_the_same(data, part):
    parts = [base64.b64decode(text) for text in NODE.quote(b"nonce")[1:].split(":")]
    original, parts[part] = parts[part], data.draw(mutations(b"?" * len(parts[part])))
    parts[part] = bytes(old if new == ord("?") else new for old, new in zip(original * 2, parts[part], strict=False))
    verdict = judge(NODE.evidence(quote="r" + ":".join(base64.b64encode(one).decode() for one in parts)), policy())
    if verdict.passed:
        assert verdict.pcrs == judge(NODE.evidence(), policy()).pcrs
        assert part != 0 or parts[part] == original


@fuzz
@given(st.text(max_size=40))
def test_text_that_is_no_quote_is_refused(text):
    assert not judge(NODE.evidence(quote=text), policy()).passed


@fuzz
@given(st.data())
def test_damaged_keys_raise_nothing_but_bad_evidence(data):
    assert len(tpm.make_credential(EK, NODE.ak(), bytes(32))) == 8 + 2 + 68 + 2 + 256
    with suppress(BadEvidence):
        tpm.make_credential(data.draw(mutations(EK)), NODE.ak(), bytes(32))
    with suppress(BadEvidence):
        tpm.attestation_key(data.draw(mutations(NODE.ak())))
