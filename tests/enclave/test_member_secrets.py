"""enclave_secrets, and how running members are given them."""

import base64
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files, keys
from ansible_collections.bolted.metal.plugins.module_utils.enclave.member import access
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import named_secrets
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request.spec import Spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps import member_secrets
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({" db.Key-1_ ": " é {{ x }}\n", 7: ""}, {"db.Key-1_": " é {{ x }}\n".encode(), "7": b""}),
        ({"a": {"base64": "AP\n8=\n"}, "b": "\udcff"}, {"a": b"\0\xff", "b": b"\xff"}),
        ({"a" * 80: "x" * (512 << 10)}, {"a" * 80: b"x" * (512 << 10)}),
        (dict.fromkeys(range(256), "x"), dict.fromkeys(map(str, range(256)), b"x")),
    ],
)
def test_a_secret_keeps_its_bytes(given, wanted):
    assert {
        name: base64.b64decode(data) for name, data in named_secrets.parse(given, "enclave_secrets").items()
    } == wanted


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["hunter2", ["hunter2"]], "must map each file's name to its contents"),
        (
            [{name: "x"} for name in ("", "..", ".a", "-a", "a/hunter2", "a b", "é", "a" * 81)],
            "no plain file name: use",
        ),
        ([{"a": one} for one in (1234, None, True, ["hunter2"], {"text": "hunter2"})], "must be text in quotes"),
        ([{"a": {"base64": one}} for one in (None, True)], "must be text in quotes"),
        ([{"a": {"base64": one}} for one in ("hunter2", "hunter2!=", "é")], "a in enclave_secrets is not valid base64"),
        ([dict.fromkeys(range(257), "x"), {"a": "é" * (256 << 10), "b": "x"}], "limit of 256 files and 512 KiB in all"),
    ],
)
def test_bad_input_is_named_and_not_quoted(typed, message):
    for value in typed:
        with pytest.raises(BoltedError, match=message) as error:
            named_secrets.parse(value, "enclave_secrets")
        assert "hunter2" not in str(error.value)


def test_only_admitted_members_get_the_new_secrets_and_they_lose_the_old(tmp_path, monkeypatch):
    enclave = Enclave(
        Spec("e", "debian", 4, subnet="10.1.0.0/24"), secrets=named_secrets.parse({"new": "value"}, "enclave_secrets")
    )
    enclave.add_members()
    running, silent, revoked, entering = enclave.members.values()
    for member in enclave.members.values():
        member.node, member.observed.admitted = "node", member is not entering
    for name in ("secrets/old", "authorized_keys/root"):
        files.write(tmp_path / name, "old")
    asked = []

    def run(site, enclave, member, script, archive):
        asked.append(member.name)
        if member is running:
            files.run("sh", "-c", script.replace("cd /run/bolted;", ""), stdin=archive, cwd=tmp_path)
        return access.Result(int(member is not running), b"", "it is silent")

    assert member_secrets.INSTALL.count("cd /run/bolted;") == 1
    monkeypatch.setattr(access, "run", run)
    member_secrets.update(
        SimpleNamespace(site=SimpleNamespace(say=print), enclave=enclave, declare_and_hold_cut_offs=revoked.disconnect)
    )
    assert sorted(asked) == ["e-1", "e-2"]
    assert {str(one.relative_to(tmp_path)): one.read_text() for one in tmp_path.rglob("*") if one.is_file()} == {
        "secrets/new": "value",
        "authorized_keys/root": keys.public_ssh(enclave.login_key) + "\n",
        "known_hosts": "".join(
            f"{one.name},{one.address} {keys.public_ssh(one.host_key)}\n" for one in enclave.members.values()
        ),
    }
    assert (tmp_path / "secrets/new").stat().st_mode & 0o777 == 0o400
    assert (running.observed.secrets_held, entering.observed.secrets_held, member_secrets.behind(enclave)) == (
        ["new"],
        [],
        [silent],
    )
    assert [problem.partition(",")[0] for problem in enclave.run.problems] == ["e-2 does not answer"]
