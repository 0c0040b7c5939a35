"""What a qualification's report keeps of an event log and of a device's words."""

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.judge import boot_entries, eventlog
from ansible_collections.bolted.metal.plugins.module_utils.provider.redaction import Redactor
from support import boards, captured, logs

MAC_NODE = b"\3\x0b\x25\0"


@pytest.mark.parametrize("board", boards.CAPTURED)
def test_a_real_log_loses_its_macs_and_keeps_what_the_gate_reads(board):
    log = captured("eventlogs", f"{board}.bin").read_bytes()
    clean = Redactor(b"secret", []).event_log(log)
    macs = {part[:6] for part in log.split(MAC_NODE)[1:]} - {bytes(6)}
    assert [mac for mac in macs if mac in clean or mac.hex(":").encode("utf-16-le") in clean.lower()] == []
    before, after = ([one for one in logs.read(each) if one.pcr in (0, 2, 4, 7)] for each in (log, clean))
    assert [one.digest for one in after] == [one.digest for one in before]
    old, new = (
        [bool(boot_entries.variable(one)) for one in eventlog.parse(each) if one.pcr == 1] for each in (log, clean)
    )
    assert new == old


@pytest.mark.parametrize(
    "private",
    [
        "10.1.2.3",
        "fd00::17",
        "b8:3f:d2:90:97:c4",
        "b83f.d290.97c4",
        "bmc7.rack2.example.org",
        "ann@example.org",
        "rack-sw7",
    ],
)
def test_an_address_or_a_name_is_hidden_and_the_words_around_it_stay(private):
    said = Redactor(b"secret", ["rack-sw7"]).text(f"no route to {private} on vlan 100")
    assert private not in said and said.startswith("no route to ") and said.endswith(" on vlan 100")
