"""A revocation is never forgotten, and the site's own trouble is never held against a member."""

import base64
import json

import pytest
from cryptography import x509

from lifecycle import observe
from lifecycle.tenants import Enclave, failed, succeeded
from simulation import layout
from simulation.simulation import Fault
from simulation.variables import WATCH

WATCHED = {key.removeprefix("enclave_"): value for key, value in WATCH.items()} | {"watch": True}
HOOK = "https://siem.test/hook"


def watched(site, *nodes, **more):
    made = Enclave(site, "ward", *nodes, **WATCHED | more)
    succeeded(made.run("create"))
    return made


def revoke(site, node="n1"):
    site.intrude(node)
    site.wait(20)


def notices(site):
    bodies = (json.loads(base64.b64decode(one["body"])) for one in site.site.webhooks)
    return [(one["member"], one["trust"]) for one in bodies]


def trust(enclave):
    enclave.run("status")
    return [one["trust"] for one in enclave.status["members"]]


@pytest.mark.parametrize("also", [None, "service", "ceph"])
@pytest.mark.parametrize("loss", ["warden", "reboot", "rebuild"])
def test_a_verdict_on_a_full_disk_is_enforced_and_outlives_the_gateway(site, loss, also):
    ward = watched(site, "n1")
    system = ward.system(1)
    for part in filter(None, ["disk physics", also]):
        site.fail(part)
    revoke(site)
    assert observe.exports(site) == [] and not system.can_reach_disk()
    if not also:
        assert "the gateway cannot write" in ward.run("status").said or "No space" in ward.run("status").said
    site.power_failure("n1")
    if loss == "warden":
        site.kill("warden physics")
    elif loss == "reboot":
        site.fail("gateway physics")
        site.mend("gateway physics")
    else:
        site.rebuild_gateway("ann")
    for part in sorted(site.failed):
        site.mend(part)
    if loss != "rebuild":
        assert observe.exports(site) == [] or also == "ceph"
    failed(ward.run("create"), "ward-1 was revoked")
    assert observe.exports(site) == []
    succeeded(ward.run("create", replace={"ward-1": "fresh"}))


def test_a_gateway_that_is_rebuilt_while_the_node_is_still_on_does_not_export_its_disk(site):
    ward = watched(site, "n1")
    site.fail("service")
    revoke(site)
    site.rebuild_gateway("ann")
    site.mend("service")
    failed(ward.run("create"), "/tmp/intruder")
    assert observe.powered(site) == set()


@pytest.mark.parametrize("how", ["abandon", "delete"])
def test_a_revocation_outlasts_an_abandonment_and_an_unfinished_deletion(site, how):
    ward = watched(site, "n1", "n2", nodes=1)
    revoke(site)
    if how == "abandon":
        succeeded(Enclave(site, "ward", "n1", person="bob").run("release", abandon="ward"))
    else:
        ward.run("release", Fault("ceph", "ask warden disk_delete"), delete_disks="ward")
        site.mend("ceph")
    failed(ward.run("create"), "ward-1 was revoked" if how == "abandon" else "half deleted")


def test_a_memo_that_was_altered_is_not_believed_and_names_no_file(site):
    ward = watched(site, "n1")
    revoke(site)
    omap = site.site.ceph.pools[layout.pool("physics")].objects["bolted.enclaves"].omap
    ((key, value),) = omap.items()
    entry = json.loads(value)
    assert b"intruder" not in value + base64.b64decode(entry["sealed"])
    omap[key] = json.dumps(entry | {"sealed": entry["sealed"][4:]}).encode()
    failed(site.rebuild_gateway("ann"), "the memo of ward has been altered in Ceph")
    failed(ward.run("create"), "has been altered in Ceph")


@pytest.mark.parametrize("action", ["status", "create"])
def test_with_the_service_down_status_says_what_the_gateway_knows_and_when(site, action):
    ward, plain = watched(site, "n1", "n2"), Enclave(site, "plain", "n3")
    succeeded(plain.run("create"))
    seen = plain.status["members"][0]["seen"]
    site.fail("service")
    revoke(site)
    for enclave in (ward, plain):
        failed(enclave.run(action), "does not answer")
    assert [one["trust"] for one in (*ward.status["members"], *plain.status["members"])] == [
        "revoked",
        "trusted",
        "stale",
    ]
    assert plain.status["members"][0]["seen"] == seen < plain.status["time"] - 20


def test_a_status_that_cannot_be_rewritten_is_removed(site):
    ward = watched(site, "n1")
    site.fail("home ann")
    failed(ward.run("status"), "No space left on device")
    assert ward.status is None


def test_a_revoked_member_whose_port_stays_open_loses_its_ways_out_and_in(site):
    ward = watched(site, "n1", "n2", egress=True, publish=[{"port": 8443, "member": "ward-1", "sources": "0.0.0.0/0"}])
    address, programs = ward.system(1).address, site.site.gateways["physics"].programs

    def rules():
        return [rule for rule in programs.rules.splitlines() if f" {address} " in rule or f" {address}:" in rule]

    assert {rule.split()[4] for rule in rules()} == {"exports", "egress", "published", "translate"}
    site.fail("service")
    revoke(site)
    assert rules() and all(" barred " in rule and rule.endswith(" drop") for rule in rules())


@pytest.mark.parametrize("nodes", [["n1"], ["n1", "n2"]])
def test_a_trunk_that_is_down_leaves_members_stale_and_on(site, nodes):
    ward = watched(site, *nodes, webhook=HOOK)
    site.fail("trunk physics")
    site.wait(300)
    assert trust(ward) == ["stale"] * len(nodes) and "has no link" in ward.status["members"][0]["reason"]
    assert notices(site) == [(f"ward-{number}", "stale") for number in range(1, len(nodes) + 1)]
    site.mend("trunk physics")
    site.wait(60)
    assert trust(ward) == ["trusted"] * len(nodes)


@pytest.mark.parametrize("nodes", [["n5"], ["n1", "n5"], ["n1", "n5", "n6"]])
def test_a_switch_that_reloads_costs_no_member_its_power(site, nodes):
    ward = watched(site, *nodes)
    site.fail("reload sw2")
    site.wait(300)
    assert trust(ward) == ["trusted" if node == "n1" else "stale" for node in nodes]
    site.mend("reload sw2")
    site.wait(120)
    assert set(trust(ward)) == {"trusted"}


@pytest.mark.parametrize("nodes", [["n5", "n6"], ["n1", "n5", "n6"]])
def test_members_that_fall_silent_together_keep_their_power(site, nodes):
    ward = watched(site, *nodes)
    site.fail("uplink")
    site.wait(300)
    assert trust(ward) == ["trusted" if node == "n1" else "stale" for node in nodes]


@pytest.mark.parametrize("nodes", [["n1"], ["n1", "n2"]])
def test_a_member_that_alone_falls_silent_is_still_cut_off(site, nodes):
    watched(site, *nodes)
    site.hang("n1")
    site.wait(90)
    assert observe.powered(site) == set(nodes[1:])


def test_agents_that_stop_answering_on_machines_that_do_are_all_cut_off(site):
    watched(site, "n1", "n2")
    for system in site.site.systems():
        system.listener, system.hung = lambda port: None, False
        site.witness.may_lose_power.add(system)
    site.wait(90)
    assert observe.powered(site) == set()


def test_certificates_are_not_renewed_while_the_watch_is_stale(site):
    ward = watched(site, "n1", certificate_lifetime="30m", webhook=HOOK)

    def expiry():
        return x509.load_pem_x509_certificate(ward.system(1).certificate.encode()).not_valid_after_utc

    first = expiry()
    site.wait(600)
    second = expiry()
    site.fail("keylime physics")
    site.wait(1500)
    assert first < second == expiry() and notices(site) == [("ward-1", "stale")]
    site.mend("keylime physics")
    site.wait(60)
    assert expiry() > second


@pytest.mark.parametrize("then", ["kill", "rebuild"])
def test_members_take_bulletins_after_a_clock_that_was_ahead_is_put_right(site, then):
    site.fail("clock physics")
    ward = watched(site, "n1", "n2", ipsec=True)
    site.wait(30)
    peer = ward.system(2)
    version = peer.bulletin
    site.mend("clock physics")
    site.kill("warden physics") if then == "kill" else site.rebuild_gateway("ann")
    revoke(site)
    assert peer.bulletin > version and trust(ward) == ["revoked", "trusted"]


def test_a_clock_that_is_set_back_does_not_hide_silence(site):
    site.fail("clock physics")
    watched(site, "n1")
    site.mend("clock physics")
    site.hang("n1")
    site.wait(90)
    assert observe.powered(site) == set()


def test_an_image_that_takes_anothers_name_is_allowed_by_its_digest(site):
    ward = watched(site, "n1", "n2", nodes=1)
    site.site.import_image("physics", layout.image(b"another init"))
    succeeded(ward.run("create", nodes=2))
    assert ward.system(1).init != ward.system(2).init and trust(ward) == ["trusted", "trusted"]


@pytest.mark.parametrize("path", ["/tmp/caf\udce9", "/tmp/two\nlines", "/tmp/café"])
def test_a_program_is_judged_by_its_digest_whatever_its_path(site, path):
    ward = watched(site, "n1")
    ward.system(1).measure(path, ward.system(1).init)
    site.wait(20)
    assert trust(ward) == ["trusted"]
    site.witness.may_lose_power.add(ward.system(1))
    ward.system(1).measure(path, b"an intruder")
    site.wait(20)
    assert trust(ward) == ["revoked"] and "/tmp/" in ward.status["members"][0]["reason"]


def test_a_long_list_is_read_in_pages_by_a_narrower_policy_and_by_a_new_verifier(site, tmp_path):
    (tmp_path / "used").write_bytes(b"a tool")
    (tmp_path / "unused").write_bytes(b"another tool")
    ward = watched(site, "n1", allow={"files": [str(tmp_path)]})
    system = ward.system(1)
    for number in range(9500):
        system.measure(f"/tmp/{number}", system.init)
    system.measure("/tmp/tool", b"a tool")
    site.witness.may_lose_power.add(system)
    site.fail("gateway physics")
    site.mend("gateway physics")
    site.wait(90)
    assert trust(ward) == ["trusted"]
    failed(ward.run("create", allow={"files": [str(tmp_path / "unused")]}), "/tmp/tool")
    ward.run("create", allow={"files": [str(tmp_path / "used")]})
    site.wait(90)
    assert trust(ward) == ["trusted"] and ward.system(1) is system


@pytest.mark.parametrize("lie", ["a false entry", "pages with no end"])
def test_pages_hide_nothing(site, lie):
    ward = watched(site, "n1")
    system = ward.system(1)
    site.witness.may_lose_power.add(system)
    line = system._ima[-1]
    system.measure("/tmp/intruder", b"an intruder")
    system._ima[-1:] = [line] * (1500 if lie == "a false entry" else 100_000)
    site.wait(90)
    assert trust(ward) == ["revoked" if lie == "a false entry" else "unreachable"] and observe.powered(site) == set()


@pytest.mark.parametrize("fault", [None, Fault("kill controller", "hear warden disk_write")])
def test_a_member_that_is_replaced_from_a_snapshot_never_has_the_intruders_key_again(site, fault):
    user = Enclave(site, "user", "n1", watch=True, encrypt_disk=True)
    succeeded(user.run("create"))
    succeeded(user.run("snapshot", snapshot="good"))
    keys = [user.system().record.key]
    for _ in range(2):
        site.intrude("n1")
        site.wait(30)
        if fault:
            assert user.run("create", fault, replace={"user-1": "good"}).outcome == "killed"
        succeeded(user.run("create", replace={"user-1": "good"}))
        keys.append(user.system().record.key)
    assert len(set(keys)) == 3
    succeeded(user.run("release"))
    succeeded(user.run("snapshot", snapshot="good", snapshot_action="restore"))
    succeeded(user.run("create"))
    assert user.system().record.key == keys[-1]


def test_a_new_sealed_enclave_takes_a_node_whose_memory_a_reset_reveals_only_if_told(site):
    ward = Enclave(site, "ward", "n1", person="cat", profile="sealed")
    succeeded(site.create("cat", "c"))
    succeeded(site.run("cat", "enclave_release", enclave_name="c"))
    refusal = "it has neither memory encryption nor LinuxBoot in flash, so whoever holds its BMC could read its keys"
    failed(ward.run("create"), f"n1: {refusal}")
    ((stored,),) = site.site.service.rows("SELECT enrolment FROM nodes WHERE name = 'n1'")
    claimed = json.loads(stored)
    site.site.service.enrol("n1", claimed | {"hardware": claimed["hardware"] | {"from_flash": True}})
    failed(ward.run("create"), f"by its own quote, {refusal}")
    succeeded(ward.run("create", require_memory_encryption=False))
    assert not succeeded(ward.run("create")).changed


def test_a_gateway_that_is_rebuilt_just_after_a_launch_knows_the_version_of_the_first_bulletin(site):
    user = Enclave(site, "user", "n1", "n2", person="cat")
    failed(user.run("create", Fault("home cat", "switch", 3)), "No space left")
    site.mend("home cat")
    site.fail("clock clinic")
    succeeded(site.rebuild_gateway("cat"))
    site.mend("clock clinic")
    succeeded(user.run("create"))
    succeeded(site.rebuild_gateway("cat"))
    site.wait(35)
    assert [one.refuses_news for one in site.site.systems()] == [False, False]
