"""Bad input is named, and no node is taken."""

import pytest
from harness import observe
from harness.tenants import Enclave, edited, play

from emulator import controller

GOOD = Enclave("physics", "bad", "light1")


@pytest.fixture(autouse=True)
def _nothing_is_touched():
    def switch_history():
        return observe.host("switch1").check_output("ovsdb-tool show-log -m | grep -c 'table Port'")

    before = switch_history()
    yield
    assert switch_history() == before
    assert not GOOD.folder.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image": "debain"}, "enclave_image 'debain' is unknown: did you mean debian?"),
        ({"placement": ["lihgt1"]}, "enclave_placement names an unknown node 'lihgt1': did you mean light1?"),
        ({"profile": "atested"}, "enclave_profile 'atested' is unknown: did you mean attested?"),
        ({"name": "../bad"}, "enclave_name '../bad' is not a valid name"),
        ({"nodes": 5, "placement": []}, "too few free nodes: bad needs 5 more nodes, and 4 can be taken"),
        ({"policy": {"baselines": [{"0": "0" * 64}]}}, "the policy is incomplete: enclave_policy lacks linuxboot"),
        ({"profil": "open"}, "enclave_profil is not a variable of this release: did you mean enclave_profile?"),
        ({"disk_size": "100M"}, "enclave_disk_size is smaller than image debian"),
        ({"subnet": "172.30.12.0/25"}, "overlaps 172.30.12.0/24, which the gateway uses"),
        (
            {"publish": [{"port": 22, "member": "bad-1", "sources": "0.0.0.0/0"}]},
            "tcp port 22 of the gateway is in use",
        ),
        ({"after_admission": "missing.yml"}, "missing.yml, which is not a file"),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_a_bad_request(change, message):
    GOOD.run("create", **change).failed(message)


def test_a_wrong_token():
    with edited(controller.home("physics") / "lab/token", lambda token: token[::-1]):
        GOOD.run("create").failed("does not accept the token in")


def test_a_node_with_no_published_baseline():
    provider = observe.service("provider")
    old = provider.get("nodes/light1/enrolment").json()
    provider.put("nodes/light1/enrolment", json=old | {"baselines": []}).raise_for_status()
    try:
        GOOD.run("create").failed("light1: the policy is incomplete: no baseline is published for it")
    finally:
        provider.put("nodes/light1/enrolment", json=old).raise_for_status()


def test_check_mode_takes_nothing():
    result = GOOD.run("create", "--check", "--diff", secrets={"db": "hunter2"}).succeeded()
    assert result.changed == 1 and "Would admit bad-1 on light1" in result.text
    assert "+enclave_image: debian" in result.output and "hunter2" not in result.output


def test_a_slip_in_the_prefix():
    variables = GOOD.variables | {"enclvae_ipsec": True}
    play("physics", "enclave_create", **variables).failed("did you mean enclave_ipsec?")


def test_a_file_that_is_no_image(tmp_path):
    (tmp_path / "notes.img").write_text("not a disk")
    result = play("physics", "image_import", image_import_name="notes", image_import_file=str(tmp_path / "notes.img"))
    result.failed("is no disk image (it is text)")
