"""What a new baseline changes is shown before the provider publishes it, and before a tenant accepts it."""

from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.airlock import acceptance, tenant_trust
from ansible_collections.bolted.metal.plugins.module_utils.evidence import baseline_logs
from ansible_collections.bolted.metal.plugins.module_utils.judge import eventlog
from ansible_collections.bolted.metal.plugins.module_utils.provider import baselines
from support.logs import DRIVER, event, header, image

OLD, NEW = (header() + event(2, DRIVER, image((3, 0)), rom) for rom in (b"old", b"new"))
CHANGE = "new PCR 2 (option ROMs and drivers): event 1, option ROM of the device at PCI 00:03.0 changed"


def baseline(log):
    return dict.fromkeys("0137", "0" * 64) | {"2": eventlog.replay(eventlog.parse(log))[2]}


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path))
    record, said = {"ek": "ZWs=", "baselines": [baseline(OLD)], "logs": baseline_logs.encode([OLD])}, []
    service = SimpleNamespace(
        nodes=lambda: {"node1": SimpleNamespace(state="free", **record)},
        logs=lambda node: record["logs"],
        enrolment=lambda node: dict(record),
        enrol=lambda node, new: record.update(new),
        require_provider=lambda playbook: None,
    )
    config = SimpleNamespace(name="lab")
    return SimpleNamespace(config=config, service=service, say=said.append, said=said, record=record)


@pytest.mark.parametrize("preview", [True, False])
def test_the_provider_sees_what_publishing_changes(site, preview):
    site.record.update(candidate=baseline(NEW), logs=baseline_logs.encode([NEW, OLD]))
    assert baselines.publish(site, [], False, preview) == ([] if preview else ["node1"])
    assert site.record["baselines"] == [baseline(OLD if preview else NEW)]
    assert site.said[1].startswith(f"  {CHANGE}") and site.said[2].startswith("  withdraws configuration")


@pytest.mark.parametrize("preview", [True, False])
def test_a_tenant_compares_with_what_it_accepted_though_the_provider_has_dropped_that(site, preview):
    acceptance.accept(site, "node1")
    site.record.update(baselines=[baseline(NEW)], logs=baseline_logs.encode([NEW]))
    assert not acceptance.accept(site, "node1", preview=True)
    assert site.said[-2].startswith(f"  baseline 1, {CHANGE}")
    assert acceptance.accept(site, "node1", preview, site.said[-1].rpartition("=")[2]) is not preview
    assert tenant_trust.Consent(site.config).nodes["node1"]["baselines"] == [baseline(OLD if preview else NEW)]


@pytest.mark.parametrize("logs", [baseline_logs.encode([OLD]), ["not base64", 7], {"not": "a list"}])
def test_a_provider_cannot_explain_a_baseline_with_another_log(site, logs):
    acceptance.accept(site, "node1")
    site.record.update(baselines=[baseline(NEW)], logs=logs)
    acceptance.accept(site, "node1", preview=True)
    assert site.said[-2].endswith("new PCR 2 (option ROMs and drivers): its events are not on record")


def test_only_logs_that_explain_something_are_kept_and_only_as_many_as_fit():
    both = baseline_logs.parsed([baseline(OLD), baseline(NEW)])
    assert baseline_logs.needed([NEW, NEW, b"rubbish", OLD], both) == [NEW, OLD]
    full = NEW.ljust(baseline_logs.MAX_TOTAL, b"\0")
    assert baseline_logs.needed([full, OLD], both) == baseline_logs.decode(baseline_logs.encode([full])) == [full]
    assert baseline_logs.decode(baseline_logs.encode([full, OLD])) == []
