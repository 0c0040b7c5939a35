"""What members may run, and the dry run that says who would fail it."""

import base64
import gzip
import json
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.client.agent import Agent, NoAnswer
from ansible_collections.bolted.metal.plugins.module_utils.client.warden import Warden
from ansible_collections.bolted.metal.plugins.module_utils.enclave.member import disks
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.enclave.watch import allowlist
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from support.packages import CONTROL, POSTINST, deb, digests, oci, tar

LISTING = gzip.compress(f"{files.sha256(b'ls')}  /usr/bin/ls\n{files.sha256(b'motd')}  /etc/motd\n".encode())
IMAGE = {"contents": files.describe(LISTING)}


def site(listing=LISTING, image=IMAGE):
    answers, said = {"images": {"debian": {"format": 1, **image}}, "boot_file": base64.b64encode(listing)}, []
    gateway = SimpleNamespace(call=lambda name, **_: answers[name])
    return SimpleNamespace(
        gateway=gateway, warden=Warden(gateway), config=SimpleNamespace(boot_timeout=900), say=said.append, said=said
    )


def compute(site, enclave):
    return allowlist.compute(site, enclave, disks.for_new_disks(site, enclave, ()))


def watched(**settings):
    asked = {"name": "e", "image": "debian", "nodes": 4, "subnet": "10.1.0.0/24", "watch": True}
    enclave = Enclave(spec.parse(asked | settings))
    enclave.add_members()
    return enclave


def test_the_list_is_the_image_and_all_that_the_tenant_allows(tmp_path):
    for name in ("script", "tree/a/b", "motd", "mixed/notes"):
        files.write(tmp_path / name, name)
    deb(tmp_path / "mixed/tool.deb", b"tool")
    files.write(tmp_path / "mixed/app.tar", oci(tar({"app": b"app"})))
    mixed = tmp_path / "mixed"
    allow = {"files": [tmp_path / "script", tmp_path / "tree"], "packages": mixed, "containers": mixed}
    enclave = watched(allow=allow, watch_files={"/etc/motd": tmp_path / "motd"})
    files.write(tmp_path / "motd", "new motd")
    assert json.loads(compute(site(), enclave)) == {
        "format": 1,
        "digests": sorted(digests(b"ls", b"motd", b"script", b"tree/a/b", b"tool", POSTINST, CONTROL, b"app")),
        "files": {"/etc/motd": sorted(digests(b"motd", b"new motd"))},
    }


def test_a_listing_that_the_provider_altered_is_refused():
    altered = gzip.compress(f"{files.sha256(b'spy')}  /usr/bin/ls\n".encode())
    with pytest.raises(BoltedError, match="has been altered: import it again"):
        compute(site(altered), watched())
    enclave = watched()
    member = enclave.members["e-2"]
    member.boot, member.image, member.has_disk = IMAGE, "debian", True
    with pytest.raises(BoltedError, match="has been altered"):
        compute(site(altered, {"contents": files.describe(altered)}), enclave)


def test_a_named_file_must_be_in_the_image():
    with pytest.raises(BoltedError, match="/etc/mtod in enclave_watch_files is not a regular file in image debian"):
        compute(site(), watched(watch_files="/etc/mtod"))


def test_the_list_has_a_limit(monkeypatch):
    monkeypatch.setattr(allowlist, "MAX_DIGESTS", 2)
    assert len(json.loads(compute(site(), watched()))["digests"]) == 2
    with pytest.raises(BoltedError, match="more than 2 files: allow less"):
        compute(site(), watched(allow={"files": __file__}))


@pytest.mark.parametrize(("mode", "enforce"), [(None, True), ("report", False)])
def test_what_the_warden_is_told(mode, enforce):
    assert allowlist.order(site(), watched(watch_mode=mode), b"list") == {
        "allowlist": files.sha256(b"list"), "enforce": enforce, "interval": 2, "grace": 120, "boot_grace": 900,
    }  # fmt: skip


def test_a_dry_run_names_who_would_fail_and_who_did_not_answer(monkeypatch):
    def ran(*entries):
        return {"list": "".join(f"10 0f ima-ng sha256:{files.sha256(data)} {name}\n" for name, data in entries)}

    def ask(agent, path):
        if agent._address not in lists:
            raise NoAnswer("it is silent")
        return lists[agent._address]

    lists = {
        "10.1.0.2": ran(("boot_aggregate", b"boot"), ("/init", b"early"), ("/tmp/a\rb\x0cc", b"ls")),
        "10.1.0.3": ran(("/tmp/\x1b[2J", b"spy")),
    }
    monkeypatch.setattr(Agent, "ask", ask)
    here, enclave = site(), watched()
    for member in list(enclave.members.values())[:3]:
        member.node, member.observed.admitted = "node", True
        member.expect_boot({"also": [files.sha256(b"early")]})
    with pytest.raises(BoltedError, match="what e-3 has run is not known, since it is silent"):
        allowlist.would_fail(here, enclave, compute(here, enclave))
    enclave.members["e-3"].observed.admitted = False
    assert allowlist.explain(allowlist.would_fail(here, enclave, compute(here, enclave))) == [
        f"e-2 would be revoked: /tmp/?[2J (sha256 {files.sha256(b'spy')}) is not allowed"
    ]


@pytest.mark.parametrize(
    ("digests", "named", "expected"),
    [("abc", "x", True), ("ab", "xy", True), ("ac", "x", False), ("ab", "y", False)],
)
def test_only_a_list_that_takes_nothing_away_needs_no_dry_run(digests, named, expected):
    def listing(digests, named):
        return json.dumps({"digests": list(digests), "files": {"/etc/motd": list(named)}}).encode()

    assert allowlist.only_adds(listing("ab", "x"), listing(digests, named)) == expected
    assert not allowlist.only_adds(b"", listing(digests, named))


def test_only_the_list_that_the_record_names_is_believed():
    enclave, listed = watched(), json.dumps({"digests": ["a"]}).encode()
    enclave.watch = {"allowlist": files.sha256(listed)}
    files.write(enclave.folder / allowlist.FILE, listed)
    assert allowlist.digests_in_force(enclave) == {"a"}
    files.write(enclave.folder / allowlist.FILE, listed.replace(b'"a"', b'"b"'))
    with pytest.raises(BoltedError, match="is not the enclave's allowlist"):
        allowlist.digests_in_force(enclave)


def test_a_long_list_of_findings_is_cut_short():
    assert allowlist.explain({"e-1": ["x"] * 10})[9:] == ["e-1 would be revoked: x"]
    assert allowlist.explain({"e-1": ["x"] * 12})[10:] == ["e-1: and 2 more"]


def test_user_data_that_is_a_script_is_allowed_and_runcmd_is_refused():
    enclave = watched()
    enclave.user_data = "#!/bin/sh\ntouch /done\n"
    assert files.sha256(b"#!/bin/sh\ntouch /done\n") in json.loads(compute(site(), enclave))["digests"]
    enclave.user_data = "#cloud-config\nruncmd: [touch /done]\n"
    with pytest.raises(BoltedError, match="cloud-init turns runcmd into a script that no allowlist has"):
        compute(site(), enclave)


def test_the_list_has_the_image_of_every_group():
    other = gzip.compress(f"{files.sha256(b'cuda')}  /usr/bin/nvcc\n".encode())
    listings = {files.sha256(one): base64.b64encode(one) for one in (LISTING, other)}
    images = {"debian": {"format": 1, **IMAGE}, "gpu": {"format": 1, "contents": files.describe(other)}}
    here = site()
    here.warden = SimpleNamespace(images=lambda: images, boot_file=lambda digest: listings[digest])
    enclave = watched(groups={"head": 1, "gpu": {"nodes": 3, "image": "gpu"}})
    assert set(json.loads(compute(here, enclave))["digests"]) == digests(b"ls", b"motd", b"cuda")


@pytest.mark.parametrize(("entries", "pages"), [(1000, 500), (1, None)])
def test_a_list_is_read_in_pages_unless_they_lead_nowhere(monkeypatch, entries, pages):
    page, asked = f"10 0f ima-ng sha256:{files.sha256(b'ls')} /usr/bin/ls\n" * entries, []

    def ask(agent, path):
        asked.append(int(path.partition("first=")[2]))
        is_last = len(asked) == pages
        return {"list": page + "10 0f ima-ng sha256:00 /tmp/last\n" * is_last, "more": not is_last}

    monkeypatch.setattr(Agent, "ask", ask)
    here, enclave = site(), watched()
    member = enclave.members["e-1"]
    member.node, member.observed.admitted = "node", True
    member.expect_boot({"also": []})
    if pages:
        assert allowlist.would_fail(here, enclave, compute(here, enclave)) == {
            "e-1": ["/tmp/last (sha256 00) is not allowed"]
        }
        assert asked == list(range(0, 500_000, 1000))
    else:
        with pytest.raises(BoltedError, match="its list has no end"):
            allowlist.would_fail(here, enclave, compute(here, enclave))
