"""site_qualify, and the report that it leaves."""

import base64
import json

import pytest

from lifecycle import observe
from lifecycle.tenants import Enclave, ask_service, failed, succeeded
from simulation import layout
from simulation.fakes.node import NO_BANK
from support import boards, logs

STEPS = ["preflight", "enrolment", "create", "release", "refusal", "recovery", "audit"]


@pytest.fixture
def qualify(site):
    def run(node):
        path = site.site.folder / "report.json"
        done = site.run("provider", "site_qualify", site_qualify_node=node, site_qualify_report=str(path))
        return done, json.loads(path.read_text()) if path.exists() else None

    return run


def as_new(site, node, events):
    site.site.service.enrol(node, {})
    site.site.servers[node].board = lambda: events


def test_a_new_server_is_qualified_and_its_report_replays_on_another(site, qualify):
    as_new(site, "n1", boards.firmware("dell-server") + boards.OURS)
    run, report = qualify("n1")
    succeeded(run)
    assert [(one["step"], one["result"]) for one in report["steps"]] == [(step, "passed") for step in STEPS]
    assert layout.mac("n1") not in json.dumps(report) and layout.SERVICE_ADDRESS not in json.dumps(report)
    assert (observe.states(site)["n1"], observe.powered(site), observe.disks(site, "provider")) == ("free", set(), [])
    succeeded(Enclave(site, "user", "n1").run("create"))

    as_new(site, "n3", logs.read(base64.b64decode(report["event_log"])))
    run, replayed = qualify("n3")
    succeeded(run)
    assert replayed["baseline"]["applications"] == report["baseline"]["applications"]


def test_a_server_that_fails_stays_out_of_service_until_it_passes(site, qualify):
    site.fail("tpm n1")
    run, report = qualify("n1")
    failed(run, "n1 is not qualified")
    assert (report["passed"], report["steps"][-1]["step"]) == (False, "enrolment")
    assert NO_BANK in report["steps"][-1]["reason"]
    failed(Enclave(site, "user", "n1").run("create"), "n1: not free")
    site.mend("tpm n1")
    succeeded(qualify("n1")[0])
    succeeded(Enclave(site, "user", "n1").run("create"))


def test_firmware_that_a_tenant_may_have_changed_is_not_learnt(site, qualify):
    before = ask_service(site, "provider", "GET", "nodes/n1/enrolment")
    site.fail("firmware n1")
    failed(qualify("n1")[0], "failed attestation: PCR 0")
    assert ask_service(site, "provider", "GET", "nodes/n1/enrolment") == before


def test_a_node_that_a_project_has_is_left_alone(site, qualify):
    user = Enclave(site, "user", "n1")
    succeeded(user.run("create"))
    system, (run, report) = user.system(), qualify("n1")
    failed(run, "cannot be qualified while a project has it")
    assert (report, user.system()) == (None, system)
