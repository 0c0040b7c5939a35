"""Deploying gateways as machines, and what must hold whenever one has started anew."""

import socket
import threading
from contextlib import contextmanager

from emulator import gateway_machines, inventory, lifecycle

from . import cutoff, observe
from .observe import eventually
from .tenants import play


def deploy(change, *options, **variables):
    inventory.write(change)
    done = play("provider", "site_deploy", gateway_machines.LIMIT, *options, **variables)
    lifecycle.unpack_bundles()
    return done


def address(project):
    return observe.bundled(project)[0]["address"]


@contextmanager
def never_two(project):
    """Watch every host's processes, from outside the hosts."""
    seen, over = set(), threading.Event()

    def look():
        while not over.wait(0.5):
            seen.add(len(gateway_machines.processes(project)))

    (thread := threading.Thread(target=look)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()
    assert max(seen) == 1


def assert_all_is_back(watched, caught, ledgers):
    eventually(lambda: observe.targets("physics") == ["watched-1"], 600)
    for ledger in ledgers:
        ledger.assert_goes_on(600)
    cutoff.await_quotes(watched, 1)
    assert cutoff.is_on("node1") and not cutoff.is_on("light1")
    with socket.create_connection((address("physics"), 8022), 30) as published:
        assert published.recv(4) == b"SSH-"
    eventually(lambda: watched.run("status").succeeded(), 120)
    caught.run("status")
    assert (watched.placed["watched-1"][1], caught.placed["caught-1"][1]) == ("trusted", "revoked")
