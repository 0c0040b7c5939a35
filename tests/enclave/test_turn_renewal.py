"""The process that renews a run's turn between tasks."""

import json
import os
import socket
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import lock
from ansible_collections.bolted.metal.plugins.module_utils.enclave.team import turns


def test_a_turn_is_renewed_until_its_run_ends_though_the_playbook_goes_on_and_the_token_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path))
    monkeypatch.setattr(turns, "RENEW_SECONDS", 0.01)
    files.write_document(tmp_path / "locks/crew.turn.json", {"token": "t", "site": "lab"})
    site = SimpleNamespace(gateway=SimpleNamespace(warden_socket=lambda: tmp_path / "warden"))
    with socket.create_server(str(tmp_path / "warden"), family=socket.AF_UNIX) as warden:
        warden.settimeout(60)
        with lock.held("crew", os.getpid()):
            turns.keep_renewing(site, "crew", "t", os.getpid())
            warden.accept()[0].close()
            renewal = warden.accept()[0]
            assert "turn_renew" in json.loads(renewal.recv(4096)).values()
        renewal.close()
        warden.settimeout(1)
        with pytest.raises(TimeoutError):
            warden.accept()
