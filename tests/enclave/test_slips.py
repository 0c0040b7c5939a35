"""Slips in a tenant's variables, each with its whole message."""

import json
import os
import subprocess

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import check_mode, values
from ansible_collections.bolted.metal.plugins.module_utils.enclave.commands import preview
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import spec, unprefixed, user_data
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.changes import check_weakening
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from support import CHECKOUT

ASKED = {"name": "e", "image": "debian", "nodes": 1, "subnet": "10.1.0.0/24"}
DOOR = {"port": 80, "member": "e-1"}


def message(function, *arguments):
    with pytest.raises(BoltedError) as error:
        function(*arguments)
    return str(error.value)


def policy(*baselines, initrd="b"):
    return {
        "baselines": [dict.fromkeys("0237", digit * 64) for digit in baselines],
        "linuxboot": {"applications": ["a" * 64], "cmdline": "quiet", "initrd": initrd * 64},
    }


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"encrypt_disk": None}, "enclave_encrypt_disk has no value: give it one, or leave it out"),
        ({"profile": " "}, "enclave_profile has no value: give it one, or leave it out"),
        ({"placement": None}, "enclave_placement has no value: give it one, or leave it out"),
        (
            {"certificate_lifetime": "6M"},
            "enclave_certificate_lifetime '6M' is ambiguous: write 6 minutes or 6 months",
        ),
        *(
            (
                {"publish": [DOOR | sources]},
                "an entry of enclave_publish lacks sources: list who may connect, or write 'sources: 0.0.0.0/0' for "
                "everybody",
            )
            for sources in ({}, {"sources": None})
        ),
        *(
            (
                {"select": {"gpu": model}},
                f"enclave_select.gpu '{str(model).lower()}' is not a PCI id: write nvidia, amd, intel, or an id from "
                "node_list, such as 10de:2330",
            )
            for model in ("H100", "A100", 4090)
        ),
    ],
)
def test_a_value_that_would_be_misread_is_refused(typed, said):
    assert message(spec.parse, ASKED | typed) == said


def test_values_that_have_one_meaning_are_taken():
    assert spec.parse(ASKED | {"select": {"gpu": "NVIDIA"}}).select == {"gpu": "10de"}
    assert spec.parse(ASKED | {"certificate_lifetime": "6 months"}).certificate_seconds == 180 * 86400
    assert values.size("1P", "it") == 1 << 50
    door = spec.parse(ASKED | {"publish": [DOOR | {"sources": "10.0.0.0/8, 192.0.2.7"}]}).publish[0]
    assert door["sources"] == ["10.0.0.0/8", "192.0.2.7/32"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("when: 2026-13-45", "has a date or a number that cannot be: correct it, or put it in quotes"),
        (f"deep: {'[' * 5000}{']' * 5000}", "is nested too deeply"),
    ],
    ids=["date", "depth"],
)
def test_user_data_that_yaml_cannot_build(text, said):
    assert message(user_data.parse, f"#cloud-config\n{text}") == f"enclave_user_data {said}"


@pytest.mark.parametrize(("name", "value"), [("profile", "Sealed"), ("encrypt_disk", True), ("policy", policy("c"))])
def test_a_protection_without_its_prefix(name, value):
    assert message(unprefixed.check, {name: value}, []) == (
        f"{name} is set, and does nothing: did you mean enclave_{name}? If it is your own, set enclave_{name} too"
    )
    unprefixed.check({name: value}, [f"enclave_{name}"])
    unprefixed.check({name: "production"}, [])


@pytest.mark.parametrize(
    ("key", "was", "weaker", "stronger", "how"),
    [
        ("watch_grace", "2m", "3m", "1m", "is longer"),
        ("watch_interval", 2, 5, 1, "is longer"),
        ("policy", policy("c", "d"), policy("c", "e"), policy("d"), "accepts firmware that it did not"),
        ("policy", policy("c"), policy("c", initrd="f"), policy("c"), "accepts firmware that it did not"),
        ("webhook", "https://a.example", None, "https://b.example", "is left out"),
        *((hook, "/a.yml", None, "/b.yml", "is left out") for hook in ("on_revocation", "before_admission")),
    ],
)
def test_a_later_run_is_weaker_only_on_purpose(key, was, weaker, stronger, how):
    old, weak, strong = (spec.parse(ASKED | {"watch": True, key: value}) for value in (was, weaker, stronger))
    assert message(check_weakening, old, weak, ["after_admission"]) == (
        f"enclave_{key} {how}, which weakens e.\n"
        f"Nothing was changed. Put it back, or if you mean it, add -e enclave_weaken={key}"
    )
    check_weakening(old, weak, [key])
    check_weakening(old, strong, [])


def test_a_rehearsal_names_what_running_members_would_notice(monkeypatch):
    monkeypatch.setattr(check_mode, "acts", [])
    monkeypatch.setattr(check_mode, "states", [])
    had = {"shares": [{"name": "home", "path": "/home", "size": "1G"}], "egress": "10.0.0.5:80"}
    old = Enclave(spec.parse(ASKED | had), secrets={"token": "b25l"})
    old.add_members()
    old.members["e-1"].node = "n1"
    preview.create(old, Enclave(spec.parse(ASKED | {"publish": [DOOR | {"sources": "10.0.0.0/8"}]})), {}, [], {}, [])
    assert check_mode.acts[1:] == [
        "unmount /home, share home",
        "close egress to 10.0.0.5/32 on tcp port 80",
        "open tcp port 80, from 10.0.0.0/8 to port 80 of e-1",
        "remove the secret token",
    ]


def test_what_only_ansible_itself_can_show(tmp_path):
    """Each role is tried in a block of its own, so that Ansible starts only once."""
    enclave = {"enclave_name": "e", "enclave_image": "debian", "enclave_nodes": 1}
    cases = [
        ("enclave", "main", {}, "enclave_name must be set"),
        ("enclave", "status", {}, "enclave_name must be set"),
        ("enclave", "main", enclave | {"profile": "{{ 'sealed' }}"}, "did you mean enclave_profile?"),
        ("enclave", "main", enclave | {"profile": "{{ not_set_yet }}"}, "'chosen'"),
        ("image_delete", "main", {"image_delete_name": "old"}, "'chosen'"),
        ("image_delete", "main", {"image_delete_name": "old", "image_delete_site": "named"}, "'named'"),
    ]
    tasks = [
        {
            "block": [{"include_role": {"name": f"bolted.metal.{role}", "tasks_from": part}, "vars": variables}],
            "rescue": [{"debug": {"msg": "SAID {{ ansible_failed_result.msg }}"}}],
        }
        for role, part, variables, _ in cases
    ]
    defaults = {"group/bolted.metal.site": {"site": "chosen"}}
    play = {"hosts": "localhost", "gather_facts": False, "module_defaults": defaults, "tasks": tasks}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    (tmp_path / "sites.yml").write_text("format: 1\ndefault: home\nsites: {home: {url: x}}\n")
    environment = os.environ | {"BOLTED_HOME": str(tmp_path), "ANSIBLE_CALLBACK_RESULT_FORMAT": "json"}
    command = ["ansible-playbook", tmp_path / "play.yml"]
    output = subprocess.check_output(command, cwd=CHECKOUT, env=environment, stdin=subprocess.DEVNULL, text=True)
    said = [line for line in output.splitlines() if "SAID" in line]
    assert [wanted in line for line, (*_, wanted) in zip(said, cases, strict=True)] == [True] * len(cases), said
