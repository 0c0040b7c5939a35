"""How often a login that fails is tried again."""

import os

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.client import login


@pytest.mark.parametrize(
    ("said", "patience", "tries"),
    [
        ("root@gateway: Permission denied (publickey).", 30, 1),
        ("root@gateway: Permission denied (publickey).", -1, 3),
        ("ssh: connect to host gateway port 22: Connection refused", 30, 3),
    ],
)
def test_a_key_that_was_just_refused_is_not_offered_again(tmp_path, monkeypatch, said, patience, tries):
    (tmp_path / "ssh").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\necho "{said}" >&2\nexit 255\n')
    (tmp_path / "ssh").chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(login, "REFUSED_SECONDS", patience)
    gateway = login.Login("gateway", "")
    try:
        for _ in range(3):
            with pytest.raises(login.LoginFailed) as caught:
                gateway.connect("10.0.0.2:22")
            assert str(caught.value) == said
    finally:
        gateway.close()
    assert (tmp_path / "calls").read_text().count("-fNM") == tries
