"""node3 runs an application of its own first, and its BMC records the second serial port."""

import base64
import json
import re
import time

import pytest
from harness import observe
from harness.tenants import play, recover

from ansible_collections.bolted.metal.plugins.module_utils.judge import eventlog
from emulator import boards, faults, plan
from emulator.paths import LOGS, node_folder

NODE = "node3"
CONSOLE = LOGS / f"{NODE}-console.log"
STEPS = ["preflight", "enrolment", "create", "release", "refusal", "recovery", "audit"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    provider, path = observe.service("provider"), tmp_path_factory.mktemp("report") / "report.json"
    enrolled = provider.get(f"nodes/{NODE}/enrolment").json()
    try:
        boards.fit(node_folder(NODE), ["own-application", "second-console"])
        provider.put(f"nodes/{NODE}/enrolment", json=enrolled | {"baselines": [], "logs": []}).raise_for_status()
        play("provider", "site_qualify", site_qualify_node=NODE, site_qualify_report=str(path)).succeeded()
        yield path.read_text()
    finally:
        boards.fit(node_folder(NODE), [])
        provider.put(f"nodes/{NODE}/enrolment", json=enrolled).raise_for_status()
        play("provider", "node_maintain", node_maintain_nodes=NODE, node_maintain_done=True).succeeded()
        recover(NODE)


def test_the_board_is_qualified_and_its_report_can_be_shared(report):
    found = json.loads(report)
    assert [(one["step"], one["result"]) for one in found["steps"]] == [(step, "passed") for step in STEPS]
    (own,) = found["baseline"]["applications"]
    assert bytes.fromhex(own) in eventlog.measured(eventlog.parse(base64.b64decode(found["event_log"])))[4]
    assert found["bmc"]["answers"] and found["switch"]["admitted"] != found["switch"]["rejected"]
    node = plan.node(NODE)
    assert [word for word in (node["mac"], node["bmc"]["address"], node["bmc"]["password"]) if word in report] == []
    assert not re.search(r"\b(10|100|127|172|192)\.\d+\.\d+\.\d+\b", report)
    assert observe.states()[NODE] == "free"


def test_a_strangers_program_after_the_boards_own_is_refused(report, enclave):
    faults.inject(NODE, "loader")
    enclave("physics", "user", NODE).run("create").failed("PCR 4 shows a boot application other than the expected")
    assert observe.states()[NODE] == "rejected"


def test_a_tpm_with_no_sha256_bank_is_reported_with_no_wait_for_the_time_out(report, enclave):
    faults.inject(NODE, "no-sha256")
    start = CONSOLE.stat().st_size
    create = enclave("physics", "user", NODE).start("create")
    observe.eventually(lambda: b"bolted: " in CONSOLE.read_bytes()[start:], 300)
    reached, said = time.monotonic(), create.communicate()[0]
    print(f"The create ended {time.monotonic() - reached:.0f} s after LinuxBoot's first line.")
    assert (
        create.returncode and "its firmware stopped" in said and "no active SHA-256 PCR bank" in " ".join(said.split())
    )
    assert b"no active SHA-256 PCR bank" in CONSOLE.read_bytes()[start:]
