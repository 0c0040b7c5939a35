"""The variables that say how an enclave is watched."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import certificates
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import spec
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError

CLEAN = {"name": "research", "image": "debian", "nodes": 2, "watch": "yes"}
HERE = Path(__file__)
URL, CA = "https://hooks.example.org:8443/a?b=c", certificates.new_authority("hooks")["certificate"].strip()


@pytest.mark.parametrize(
    ("key", "clean", "typed"),
    [
        ("watch_interval", 2, [None, "", 2, "2", " 2s ", "2 Seconds"]),
        ("watch_interval", 0.5, [0.5, "0.5", "0.50 sec"]),
        ("watch_grace", "120 seconds", [None, "2m", "120 s"]),
        ("watch_grace", "10 seconds", ["10s"]),
        ("watch_grace", "86400 seconds", ["1d"]),
        ("watch_mode", "report", [" Report "]),
        ("watch_scope", "system", ["SYSTEM"]),
        ("watch_files", {"/etc/.a..b": []}, [" /etc/.a..b ", ["/etc/.a..b"], {"/etc/.a..b": None}]),
        ("watch_files", {"/etc/motd": [__file__]}, [{"/etc/motd": HERE.name}]),
        ("allow", {"files": [__file__]}, [{"files": f"~/{HERE.name}"}, {"files": [__file__, f" {HERE.name} "]}]),
        ("webhook", {"url": URL, "ca": None}, [f" {URL}\n", {"url": URL, "ca": ""}]),
        ("webhook", {"url": URL, "ca": CA}, [{"url": URL, "ca": f"\ufeff{CA}\r\n"}]),
        ("replace_revoked", True, [True, "true", "Yes"]),
        ("replace_revoked", False, [None, "false", "No"]),
    ],
)
def test_what_people_type_gives_the_clean_value(key, clean, typed, monkeypatch):
    monkeypatch.chdir(HERE.parent)
    monkeypatch.setenv("HOME", str(HERE.parent))
    for value in typed:
        parsed = spec.parse(CLEAN | {key: value})
        assert getattr(parsed, key) == clean
        assert spec.parse(json.loads(json.dumps(asdict(parsed)))) == parsed


@pytest.mark.parametrize(
    ("key", "typed", "message"),
    [
        ("watch_interval", [0, 0.4, 301, -1, "nan", "2m", True], "must be a number of seconds from 0.5 to 300"),
        ("watch_interval", [41], "enclave_watch_grace must be at least 10 seconds and three intervals"),
        ("watch_grace", ["9s", "25h"], "at least 10 seconds and three intervals, and at most a day"),
        ("watch_grace", [120, "soon"], "is not a length of time: write a number and a unit"),
        ("watch_mode", ["reprot"], "did you mean report?"),
        ("watch_scope", [False], "choose from: all, system"),
        ("watch_files", ["etc/a", "/etc/a b", "/etc/../a", "/etc//a", "/etc/", "/é"], "must be a full, plain path"),
        ("watch_files", [[f"/{number}" for number in range(257)]], "more than 256 entries"),
        ("watch_files", [{"/a": "/no/file"}, {"/a": "a file's text " * 99}], "on the controller: correct the path"),
        ("allow", [["/opt"]], "must be a mapping with the keys files, packages, containers"),
        ("allow", [{"package": "/"}], "did you mean packages?"),
        ("allow", [{"files": "/no/file"}, {"files": "~no-such-user/a"}], "on the controller: correct the path"),
        ("allow", [{"files": [""]}, {"files": " "}], "files in enclave_allow has an empty path"),
        ("webhook", ["example.org", "file:///a", "https://a:b@example.org", "http://a/b c"], "must be an http://"),
        ("webhook", [{"url": URL, "ca": "ca.pem"}, {"url": URL, "ca": "é"}], "must be the text of a PEM certificate"),
        ("replace_revoked", ["research-1"], "enclave_replace_revoked 'research-1' is unknown"),
    ],
)
def test_bad_input_is_named(key, typed, message):
    for value in typed:
        with pytest.raises(BoltedError) as error:
            spec.parse(CLEAN | {key: value})
        assert message in str(error.value)


@pytest.mark.parametrize(
    ("key", "value"),
    [("watch_interval", 5), ("allow", {"files": __file__}), ("webhook", URL), ("replace_revoked", "yes")],
)
def test_a_setting_is_not_ignored_when_nothing_is_watched(key, value):
    with pytest.raises(BoltedError, match=f"enclave_{key} does nothing without enclave_watch: turn that on"):
        spec.parse(CLEAN | {"watch": "no", key: value})
