"""A boot that stops says why at once, and a slow one is given the time that its memory needs."""

import json

from lifecycle import faults, observe
from lifecycle.tenants import Enclave, ask_service, failed, succeeded
from simulation import layout
from simulation.fakes.node import NO_BANK


def test_firmware_that_stops_ends_the_create_long_before_the_time_out(site):
    site.fail("tpm n1")
    began = site.site.scheduler.now
    failed(Enclave(site, "user", "n1").run("create"), f"its firmware stopped: {NO_BANK}")
    assert site.site.scheduler.now - began < layout.BOOT_TIMEOUT / 2
    assert observe.powered(site) == set()


def test_only_the_node_that_stops_fails_an_enrolment(site):
    site.fail("tpm n1")
    failed(site.run("provider", "node_enrol", node_enrol_nodes=["n1", "n2"]), NO_BANK)
    candidates = [ask_service(site, "provider", "GET", f"nodes/{one}/enrolment")["candidate"] for one in ("n1", "n2")]
    assert list(map(bool, candidates)) == [False, True]


def test_a_node_with_much_memory_is_given_longer_to_boot(site):
    ((stored,),) = site.site.service.rows("SELECT enrolment FROM nodes WHERE name = 'n1'")
    record = json.loads(stored)
    record["hardware"]["memory"] = 1 << 40
    site.site.service.enrol("n1", record)
    with faults.slow(site, "n1", layout.BOOT_TIMEOUT + 300), faults.slow(site, "n3", layout.BOOT_TIMEOUT + 300):
        succeeded(Enclave(site, "large", "n1").run("create"))
        failed(Enclave(site, "small", "n3").run("create"), "no word from its firmware")


def test_a_busy_bmc_is_waited_for(site):
    site.fail("busy n1")
    user = Enclave(site, "user", "n1")
    succeeded(user.run("create"))
    succeeded(user.run("release"))
    assert (observe.states(site)["n1"], observe.powered(site)) == ("free", set())


def test_a_bmcs_own_words_are_for_the_provider_alone(site):
    site.fail("bmc n1")
    assert "/redfish" not in failed(Enclave(site, "user", "n1").run("create"), "its BMC does not answer").said
    failed(site.run("provider", "node_enrol", node_enrol_nodes=["n1"]), "GET /redfish/v1/: timed out")
