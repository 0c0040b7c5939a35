"""What a member needs is away for long, and the member only waits."""

import time
from contextlib import contextmanager

from harness import cutoff, observe
from harness.ledger import Ledger
from harness.observe import eventually, gateway, host

from emulator import plan

QUARTER_HOUR = 900


@contextmanager
def without_ceph(project):
    hosts = ", ".join(one.address for one in plan.hosts("ceph"))
    rules = f"table inet lost {{ chain ceph {{ type filter hook input priority -9; ip saddr {{ {hosts} }} drop; }}; }}"
    observe.in_namespace(f"gateway-{project}", "nft", rules).check_returncode()
    try:
        yield
    finally:
        observe.in_namespace(f"gateway-{project}", "nft", "delete table inet lost")


@contextmanager
def without_trunk(project):
    place = plan.projects()[project]
    host(place["switch"]).check_output(f"ip link set {place['port']} down")
    try:
        yield
    finally:
        host(place["switch"]).check_output(f"ip link set {place['port']} up")


def test_a_trunk_that_is_down_for_twice_the_grace_is_stale_and_costs_nobody_its_power(watched, ledgers):
    cutoff.await_quotes(watched, 1)
    with without_trunk("physics"):
        time.sleep(120)
        watched.run("status").failed("watched-1 on node1 is stale")
        assert cutoff.is_on("node1")
    cutoff.await_quotes(watched, 1)
    for name in ("watched", "safe"):
        ledgers[name].assert_goes_on(300)
    watched.run("status").succeeded()


def test_15_minutes_without_ceph_or_without_the_gateway(watched, safe, ledgers):
    """The filers are away for longer than CephFS waits before it evicts a client."""
    on_shares = [Ledger(one, "/data/ledger").start() for one in (watched, safe)]
    with without_ceph("physics"), without_trunk("genomics"):
        gateway("genomics").check_output("systemctl stop 'bolted-*'")
        time.sleep(QUARTER_HOUR)
    observe.reboot("gateway-genomics")
    assert all(map(cutoff.is_on, ("node1", "node2", "node3")))
    for ledger in (*ledgers.values(), *on_shares):
        ledger.assert_goes_on(600)
    for ledger in ledgers.values():
        stamps = ledger.enclave.member().check_output("stat --format '%%W %%Y' %s", ledger.path).split()
        assert int(stamps[1]) - int(stamps[0]) - ledger.acknowledged() > QUARTER_HOUR - 30, "it never had to wait"
    eventually(lambda: watched.run("status").succeeded(), 120)
