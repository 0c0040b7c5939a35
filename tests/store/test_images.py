"""The controller's side of the image store. molecule/images tries it on Ceph."""

from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.client.gateway import GatewayDown
from ansible_collections.bolted.metal.plugins.module_utils.client.warden import Warden
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.image.sparse import CHUNK
from ansible_collections.bolted.metal.plugins.module_utils.store import catalogue, images, offers, transfer
from support import disks


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path))
    site = SimpleNamespace(config=SimpleNamespace(name="lab", own_ceph=False), calls=[], said=[], answers={})

    def call(name, data=b"", /, **arguments):
        site.calls.append(name)
        if isinstance(answer := site.answers.get(name, {}), Exception):
            raise answer
        return answer

    site.warden, site.say = Warden(SimpleNamespace(call=call)), site.said.append
    return site


@pytest.mark.parametrize(("error", "last"), [(BoltedError, "work_end"), (GatewayDown, "import_write")])
def test_an_import_that_fails_is_tidied_if_the_gateway_is_there_and_not_recorded(site, tmp_path, error, last):
    site.answers = {"import_write": error("the cause"), "work_end": BoltedError("a second error")}
    with pytest.raises(BoltedError, match="the cause"):
        images.import_image(site, "mine", disks.simple(tmp_path, disks.system()), False)
    assert site.calls[-1] == last and "import_finish" not in site.calls
    assert not (tmp_path / "own").exists()


def test_progress_is_said_at_intervals(site, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(transfer, "time", clock)
    now = 0
    progress = transfer.Progress(site.say, "sending", 20)
    for now in range(12):
        progress.reach(now)
    assert site.said == ["sending", "sending: 25%", "sending: 50%"]


def test_a_tenants_own_ceph_has_no_offers(site):
    site.config.own_ceph = True
    for action, more in ((offers.share, [["a"]]), (offers.withdraw, [[]]), (offers.take, ["a", "mine", None, False])):
        with pytest.raises(BoltedError, match="pass the image on as a file"):
            action(site, "mine", *more)
    assert site.calls == []
    site.answers["image_delete"] = False
    assert catalogue.delete(site, "mine", False) is False


def test_an_offer_with_no_room_on_the_controller_is_not_fetched(site):
    site.answers["offer_open"] = {"name": "big", "chunks": range(1 << 40), "chunk_size": CHUNK}
    with pytest.raises(BoltedError, match="has no room for image big"):
        offers.take(site, "big", "physics", "big", None, False)


def test_another_projects_text_is_not_obeyed_by_a_terminal(site):
    offer = {"name": "theirs", "project": "physics", "size": 3 << 29, "release": "6\x1b[2J\n", "sha256": ""}
    site.answers["offers_received"] = [offer]
    assert catalogue.lines(catalogue.listing(site))[1] == "theirs  offered by physics  1.5G  6?[2J?  -      -"
