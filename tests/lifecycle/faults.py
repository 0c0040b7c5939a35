"""Faults that only scripted tests need. Each lasts for the length of a `with` block."""

import re
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

from simulation.simulation import Fault

# The edges after which the record, or the world outside the controller, is no longer what it was.
CHANGES = re.compile(
    r"wrote enclave.json|hear (service (POST|PUT|DELETE)|warden (set_|disk_|forget_)|agent (ukey|launch|erase))"
    r"|hear (keylime POST|ssh)"
)


def kills_in(site, play):
    """Run a playbook undisturbed. Return a fault for each change that it makes, which kills it just afterwards."""
    trace = site.site.scheduler.trace = []
    run = play()
    edges = [line.partition(": ")[2] for line in trace if f"{run.process.name}: " in line]
    names = [found[0] for edge in edges if (found := CHANGES.match(edge))]
    assert len(names) > 4
    return [Fault("kill controller", name, names[: at + 1].count(name)) for at, name in enumerate(names)]


@contextmanager
def at_edge(site, edge, blow):
    """Call `blow` at the first edge whose name has `edge` in it. The block must reach that edge."""
    blows = [blow]

    def watch(line):
        if edge in line and blows:
            blows.pop()()

    with patch.object(site.site.scheduler, "trace", SimpleNamespace(append=watch)):
        yield
    if blows:
        raise AssertionError(f"nothing reached the edge {edge!r}")


def outage(site, part, seconds):
    """Put a part out of order now. It comes back by itself."""

    def mend():
        site.site.scheduler.pause(seconds)
        site.set_failed(part, False)

    site.set_failed(part, True)
    site.site.scheduler.spawn(site.site.world, mend)


def dead(site, node):
    """The node takes power, and never boots."""
    return patch.object(site.site.servers[node], "_boot", lambda: None)


def slow(site, node, seconds):
    """The node's firmware reaches the gateway only so long after the power comes on."""
    boot = site.site.servers[node]._boot

    def boot_late():
        site.site.scheduler.pause(seconds)
        boot()

    return patch.object(site.site.servers[node], "_boot", boot_late)


def mute(site, node):
    """The node's agent registers, and then takes no connection."""
    return patch.object(site.site.servers[node], "listener", lambda port: None)


def jammed(site, node):
    """The node's BMC takes the order to power off, and the node stays on."""
    return patch.object(site.site.servers[node], "power_off", lambda: None)
