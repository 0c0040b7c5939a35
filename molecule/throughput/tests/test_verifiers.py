"""A gateway with three verifiers on PostgreSQL, and back with one, under a watched enclave."""

import re

from harness import cutoff, observe
from harness.observe import eventually, gateway
from harness.tenants import deployed

NODES = ["light1", "light2", "light3", "light4"]


def three(variables, groups):
    groups["bolted_gateways"]["hosts"]["gateway-physics"]["gateway_verifiers"] = "3"


def listening():
    return sorted(re.findall(r"127.0.0.1:(888\d)", gateway("physics").check_output("ss -ltn")))


def owners():
    query = "SELECT verifier_id FROM verifiermain WHERE attestation_count > 1"
    return (
        gateway("physics")
        .check_output("runuser -u keylime -- psql -At -h /run/bolted-database@3 postgres -c %s", query)
        .split()
    )


def test_several_verifiers_admit_watch_and_revoke_and_outlast_their_database(enclave):
    eyes = enclave("physics", "many", *NODES, watch=True, watch_interval=0.7)
    with deployed(three, "gateway-physics"):
        assert listening() == ["8881", "8882", "8883"]
        assert "postgres" not in gateway("physics").check_output("ss -ltnp")
        seen = set()
        for interval in (0.7, 0.6, 0.5):  # Each policy makes new agents, and chance could give four to one verifier.
            eyes.run("create", watch_interval=interval).succeeded()
            seen |= set(eventually(lambda: len(found := owners()) == 4 and found))
        assert len(seen) > 1
        gateway("physics").check_output("systemctl kill --signal=KILL bolted-database@3")
        eventually(lambda: len(owners()) == 4, 120)
        cutoff.plant(eyes.member(2))
        eyes.member(2).check_output(f"echo ran {cutoff.UNLISTED} > /run/ima")
        eventually(lambda: sorted(observe.targets("physics")) == ["many-1", "many-3", "many-4"])
    eventually(lambda: listening() == ["8881"] and gateway("physics").run("pgrep postgres").rc == 1)
    cutoff.await_quotes(eyes, 1)
    eyes.run("status").failed("many-2 on light2 is revoked")
    assert [trust for _, trust in eyes.placed.values()] == ["trusted", "revoked", "trusted", "trusted"]
