"""The memo among the samples of tests/promises. Every release's gateway must be able to learn from it."""

import base64
import json

from support.samples import unpack
from warden.model import State
from warden.storage.memos import Memos


def test_a_stored_memo_opens_for_a_new_gateway(tmp_path):
    unpack("format-2.tar.xz", tmp_path)
    state, memos = State.model_validate_json((tmp_path / "gateway/state.json").read_text()), Memos(None)
    entries = json.loads((tmp_path / "ceph/bolted.enclaves.json").read_text())
    memos._all = lambda: {key: base64.b64decode(value) for key, value in entries.items()}
    assert memos.read("crew", state.enclaves["crew"]) == state.memo("crew")
