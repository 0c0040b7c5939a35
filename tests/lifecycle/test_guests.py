"""The role `guest`."""

import base64
import json
from dataclasses import replace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.evidence import audit, store
from ansible_collections.bolted.metal.plugins.module_utils.evidence.references import References
from lifecycle import observe
from lifecycle.tenants import Enclave, failed, succeeded
from simulation.fakes.guests import Guests
from simulation.fakes.tpm import Tpm
from simulation.simulation import Fault
from simulation.site import Site


@pytest.fixture
def work(site):
    made = Enclave(site, "work", "n1", "n2", watch=True, encrypt_disk=True, secrets={"shared": "the members'"})
    succeeded(made.run("create"))
    return made


@pytest.fixture
def name(site, work):
    return lambda guest="vm", member="work-1", **more: site.apply("ann", "guest", member, name=guest, **more)


def trust(work):
    work.run("status")
    return {name: trust for name, (_, trust) in work.placed.items()}


def running(site):
    return {one.name for one in site.site.systems()}


def secrets(system):
    return {name: base64.b64decode(text).decode() for name, text in system.held["secrets"].items()}


def test_a_guest_gets_a_disk_and_its_own_secrets_and_the_isolation_service_hears_nothing(site, work, name):
    before = observe.states(site), observe.vlans(site)
    assert succeeded(name(secrets={"token": "mine"})).changed
    succeeded(name("other", "work-2"))
    guest = work.system("1-vm")
    assert secrets(guest) == {"token": "mine"} and secrets(work.system("2-other")) == {}
    assert secrets(work.system(1)) == {"shared": "the members'"}
    assert guest.write() and guest.disk.record.key not in (None, work.system(1).disk.record.key)
    assert (observe.states(site), observe.vlans(site)) == before
    site.wait(60)
    assert trust(work) == dict.fromkeys(["work-1", "work-2", "work-1-vm", "work-2-other"], "trusted")
    assert [one["host"] for one in work.status["members"]] == [None, None, "work-1", "work-2"]
    assert not succeeded(name(secrets={"token": "mine"})).changed and not succeeded(work.run("create")).changed
    succeeded(name(secrets={"token": "newer"}))
    assert work.system("1-vm") is guest and secrets(guest) == {"token": "newer"}


def test_a_guest_that_runs_something_unlisted_is_cut_off_alone(site, work, name):
    succeeded(name())
    succeeded(name("other"))
    guest = work.system("1-vm")
    site.intrude("work-1.vm")
    site.wait(30)
    assert running(site) == {"work-1", "work-2", "work-1-other"} and not guest.can_reach_disk()
    assert trust(work) == dict.fromkeys(running(site), "trusted") | {"work-1-vm": "revoked"}
    failed(name(), "work-1-vm was revoked")
    succeeded(work.run("create", replace={"work-1-vm": "fresh"}))
    assert trust(work)["work-1-vm"] == "trusted"


def test_guests_are_revoked_with_their_member_and_lose_their_disks_though_it_keeps_its_power(site, work, name):
    succeeded(name(secrets={"token": "mine"}))
    succeeded(name("other", "work-2"))
    guest = work.system("1-vm")
    site.fail("service")
    site.intrude("n1")
    site.wait(30)
    assert guest.server.is_on and observe.exports(site) == ["work-2", "work-2-other"]
    site.mend("service")
    site.wait(60)
    assert "token" in failed(work.run("status"), "its member work-1 was cut off").said
    assert {name for name, one in trust(work).items() if one == "revoked"} == {"work-1", "work-1-vm"}
    succeeded(work.run("create", replace={"work-1": "fresh", "work-1-vm": "fresh"}))
    assert set(trust(work).values()) == {"trusted"}


def test_a_guest_stays_revoked_when_only_the_isolation_service_remembers_its_member(site, work, name):
    succeeded(name())
    site.fail("ceph")
    site.intrude("n1")
    site.wait(30)
    site.fail("gateway physics")
    site.mend("ceph")
    succeeded(site.rebuild_gateway("ann"))
    assert trust(work)["work-1-vm"] == "revoked"


def verify(site, work, bundle):
    published = site.site.folder / "baselines.json"
    succeeded(site.run("provider", "baseline_publish", baseline_publish_file=str(published)))
    return audit.check(bundle, References.read([published], published, work.folder / "evidence/signers.pub"))


@pytest.mark.parametrize("intruded", ["work-1.vm", "n1"])
def test_each_bundle_of_a_guest_holds_the_whole_chain(site, work, name, intruded):
    succeeded(name())
    site.intrude(intruded)
    site.wait(30)
    work.run("status")
    found = [verify(site, work, one.read_bytes()) for one in sorted(work.folder.glob("evidence/*work-1.vm-*"))]
    assert [(one.bundle.kind, one.problem) for one in found] == [("admission", ""), ("revocation", "")]
    assert all("So far, that is the guest's member, on n1." in one.proved for one in found)


@pytest.mark.parametrize(
    ("forgery", "said"),
    [
        ("no member", "lacks the admission of the member"),
        ("another member", "lacks the admission of the member"),
        ("another member and its key", "does not vouch for it"),
        ("other firmware", "vouches for another guest, other keys or other firmware"),
    ],
)
def test_a_bundle_with_a_broken_chain_is_not_verified_though_the_tenant_signs_it(site, work, name, forgery, said):
    succeeded(name())
    guest, other = (
        verify(site, work, next(work.folder.glob(f"evidence/*-{node}-*")).read_bytes()).bundle
        for node in ("work-1.vm", "n2")
    )

    def vouching(**changes):
        return replace(guest.attestation, vouching=replace(guest.attestation.vouching, **changes))

    changes = {
        "no member": {"host": None},
        "another member": {"host": other.attestation, "host_node": "n2"},
        "another member and its key": {
            "host": other.attestation, "host_node": "n2", "attestation": vouching(ak=other.attestation.ak),
        },
        "other firmware": {"attestation": vouching(firmware="0" * 64)},
    }  # fmt: skip
    forged = store.write(work.folder, work.record["signing_key"], replace(guest, **changes[forgery]), "forged")
    assert said in verify(site, work, forged.read_bytes()).problem


def never_got_a_key(site, node="work-1.vm"):
    return not site.site.servers[node].memory and "work-1-vm" not in observe.exports(site)


def test_a_virtual_tpm_that_its_member_did_not_make_is_refused(site, name, monkeypatch):
    start = Guests._start

    def swapped(self, guest):
        start(self, guest)
        self.machines[guest.name].tpm = Tpm()

    monkeypatch.setattr(Guests, "_start", swapped)
    failed(name(), "not the one that this member made")
    assert never_got_a_key(site)


@pytest.mark.parametrize("signer", ["no member", "another member"])
def test_a_quote_by_any_other_tpm_is_refused(site, work, name, signer):
    own, routes = work.system(1).server, work.system(1)._routes[9004]
    other, bind = site.site.servers["n3" if signer == "no member" else "n2"].tpm, routes["POST /bolted/v1/bind"]

    def relayed(*question):
        key, own.tpm._attestation = own.tpm._attestation, other._attestation
        answer, own.tpm._attestation = bind(*question), key
        return answer

    routes["POST /bolted/v1/bind"] = relayed
    failed(name(), "its member's TPM does not vouch for it")
    assert never_got_a_key(site)


def test_a_replayed_binding_is_refused(site, work, name):
    routes = work.system(1)._routes[9004]
    bind = routes["POST /bolted/v1/bind"]
    routes["POST /bolted/v1/bind"] = lambda query, body: bind(query | {"nonce": "an earlier one"}, body)
    failed(name(), "its member's TPM does not vouch for it")
    assert never_got_a_key(site)


def test_the_binding_of_another_guest_is_refused(site, work, name):
    succeeded(name("other"))
    routes, other = work.system(1)._routes[9004], site.site.servers["work-1.other"].tpm
    keys = {key: base64.b64encode(getattr(other, key)).decode() for key in ("ek", "ak")}
    bind = routes["POST /bolted/v1/bind"]
    routes["POST /bolted/v1/bind"] = lambda query, _: bind(query, json.dumps({"guest": "other", **keys}))
    failed(name(), "vouches for another guest")
    assert never_got_a_key(site)


def test_altered_uefi_is_refused_and_the_right_one_then_passes(site, work, name):
    guests = work.system(1).guests
    honest, guests.uefi = guests.uefi, b"an implant"
    failed(name(), "with a UEFI that is not allowed")
    assert never_got_a_key(site) and not guests.machines
    guests.uefi = honest
    succeeded(name())


def test_altered_linuxboot_is_refused(site, name, monkeypatch):
    add = Site.add_guest

    def altered(*arguments):
        guest = add(*arguments)
        events = guest.board()
        guest.board = lambda: [one._replace(digest=bytes(32)) if one.pcr == 9 else one for one in events]
        return guest

    monkeypatch.setattr(Site, "add_guest", altered)
    failed(name(), "work-1.vm")
    assert never_got_a_key(site)


def test_a_hypervisor_that_is_not_allowed_gets_no_key(site, work, name):
    work.system(1).guests.qemu = b"one that reads its guests' memory"
    site.witness.may_lose_power.add(work.system(1))
    failed(name(), "work-1")
    assert never_got_a_key(site) and trust(work)["work-1"] == "revoked"


def test_a_member_that_vouches_but_hides_what_it_has_run_gets_its_guest_no_key(site, work, name):
    del work.system(1)._routes[9004]["GET /v2.1/quotes/integrity"]
    site.witness.may_lose_power.add(work.system(1))
    failed(name(), "its member work-1 is not known to be trusted")
    assert never_got_a_key(site)


@pytest.mark.parametrize("members", ["work-1", "work-1-vm", ""])
def test_a_reboot_shuts_a_guest_down_first_and_admits_it_again(site, work, name, members):
    succeeded(name())
    host, guest = work.system(1), work.system("1-vm")
    site.slow_down("work-1.vm", 120)
    succeeded(work.run("reboot", members=members))
    assert guest.state == "stopping" and work.system("1-vm") is not guest
    assert (work.system(1) is host) == (members == "work-1-vm")
    assert set(trust(work).values()) == {"trusted"}


def test_a_sealed_enclave_has_guests_though_its_tenant_has_accepted_no_such_node(site):
    succeeded(site.create("cat", "ward", 1, "sealed"))
    succeeded(site.apply("cat", "guest", "ward-1", name="vm"))
    assert running(site) == {"ward-1", "ward-1-vm"}


def test_a_member_runs_on_while_its_guest_does(site, work, name):
    succeeded(name())
    site.break_ssh("work-1.vm")
    del work.system("1-vm")._routes[9003]["POST /bolted/v1/shutdown"]
    failed(work.run("release", members="work-1"), "work-1-vm is not known to have shut down")
    assert work.system(1).state == "running" and work.system("1-vm").write()


@pytest.mark.parametrize("trouble", [("power_failure", "n1"), ("power_failure", "work-1.vm"), ("reboot", "n1")])
def test_a_create_brings_back_a_guest_that_has_lost_its_power(site, work, name, trouble):
    succeeded(name())
    getattr(site, trouble[0])(trouble[1])
    site.wait(200)
    assert trust(work)["work-1-vm"] not in ("trusted", "revoked")
    succeeded(work.run("create"))
    assert set(trust(work).values()) == {"trusted"} and work.system("1-vm").write()


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_guests_run_on_through_the_loss_of_their_gateway(site, work, name, is_rebuilt):
    succeeded(name())
    guest = work.system("1-vm")
    site.fail("gateway physics")
    succeeded(site.rebuild_gateway("ann")) if is_rebuilt else site.mend("gateway physics")
    site.wait(120)
    assert work.system("1-vm") is guest and guest.write() and set(trust(work).values()) == {"trusted"}


def test_a_removed_guest_leaves_its_disk_and_a_delete_leaves_nothing(site, work, name):
    succeeded(name())
    key = work.system("1-vm").disk.record.key
    succeeded(name(state="absent"))
    assert observe.exports(site) == sorted(running(site)) == ["work-1", "work-2"]
    assert not site.site.gateways["physics"].programs.lines
    succeeded(name())
    assert work.system("1-vm").disk.record.key == key
    succeeded(work.run("release", delete_disks="work"))
    observe.assert_only(site)
    assert observe.disks(site) == [] and not site.site.gateways["physics"].programs.lines


@pytest.mark.parametrize("nth", range(2, 14, 2))
@pytest.mark.parametrize("loses_power", [False, True])
def test_a_delete_clears_up_after_a_run_that_was_killed(site, work, name, nth, loses_power):
    name(fault=Fault("kill controller", "wrote enclave", nth))
    if loses_power:
        site.power_failure("n1")
    succeeded(work.run("release", delete_disks="work"))
    observe.assert_only(site)


@pytest.mark.parametrize("nth", range(1, 14, 2))
def test_a_run_that_is_killed_is_finished_by_the_next(site, work, name, nth):
    name(fault=Fault("kill controller", "wrote enclave", nth))
    succeeded(name())
    assert trust(work)["work-1-vm"] == "trusted"


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"member": "work-2"}, "work-2 cannot have guests: it has no virtualisation"),
        ({"memory": "8G"}, "would have 8192M of memory, and it has 7936M to spare"),
        ({"memory": "256M"}, "guest_memory must be at least 512M"),
        ({"guest": "a.b"}, "guest_name"),
        ({"image": "nothing"}, "nothing"),
        ({"cpus": 0}, "guest_cpus"),
    ],
)
def test_bad_input_changes_nothing(work, name, given, said):
    work.system(2).guests.has_virtualisation = False
    before = work.record
    failed(name(**given), said)
    assert work.record | {"run": {}} == before | {"run": {}}


@pytest.mark.parametrize(
    ("settings", "said"), [({}, "plain is not watched"), ({"watch": True, "watch_mode": "report"}, "only reports")]
)
def test_an_enclave_whose_watch_cuts_nothing_off_is_refused(site, settings, said):
    succeeded(Enclave(site, "plain", "n3", **settings).run("create"))
    failed(site.apply("ann", "guest", "plain-1", name="vm"), said)
