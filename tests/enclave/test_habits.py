"""The guards behind --check, and slips in names."""

from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import check_mode, files, pages, variables
from ansible_collections.bolted.metal.plugins.module_utils.client.isolation import Isolation
from ansible_collections.bolted.metal.plugins.module_utils.client.warden import Warden
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request.spec import Spec
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError


def test_a_rehearsal_writes_no_file_and_sends_no_change(tmp_path, monkeypatch):
    monkeypatch.setattr(check_mode, "active", True)
    assert files.write(tmp_path / "new/file", "text") and list(tmp_path.iterdir()) == []
    with pytest.raises(BoltedError, match="cannot be rehearsed"):
        Warden(SimpleNamespace()).forget_enclave("research", None)
    with pytest.raises(BoltedError, match="cannot be rehearsed"):
        Isolation.fetch(SimpleNamespace(), "POST", "audits?repair=true")


def test_every_setting_of_an_enclave_is_a_known_variable_but_the_guests_that_their_role_checks():
    assert {f"enclave_{name}" for name in Spec.__dataclass_fields__} - variables.known() == {"enclave_guests"}


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("enclave_ipsek", "enclave_ipsec"),
        ("enclvae_ipsec", "enclave_ipsec"),
        ("ENCLAVE_PROFILE", "enclave_profile"),
        ("enclave-watch", "enclave_watch"),
        ("enclaves_profile", "enclave_profile"),
        ("site_mtuu", "site_mtu"),
        ("ceph_replica", "ceph_replicas"),
    ],
)
def test_a_slip_is_named_with_the_nearest_variable(name, nearest):
    with pytest.raises(BoltedError, match=f"{name} is not a variable of this release: did you mean {nearest}\\?"):
        variables.check([name], ["enclave_", "site_", "ceph_"])


def test_a_users_own_variables_are_left_alone():
    variables.check(
        ["site_owner", "ceph_dashboard", "my_enclave_name", "enclave", "ansible_host"], ["site_", "ceph_", "enclave_"]
    )


def test_a_boots_phases_add_up_and_text_stays_text():
    times = {"wanted": 0, "isolated": 2, "booting": 3, "answering": 30, "ended": 31}
    assert pages.phases(times) == {"airlock": 2, "firmware": 28, "last": 1}
    refusal = {"site": "lab", "node": "n", "state": '" onclick="x', "reason": "<img src=x>"}
    boot = {"member": None, "node": "n", "outcome": "failed attestation", "times": times}
    status = dict.fromkeys(("members", "parked", "shares", "warnings"), ())
    page = pages.status(status | {"name": "a", "site": "lab", "profile": "open", "refused": [refusal], "boots": [boot]})
    assert "&lt;img src=x&gt;" in page and "<img" not in page and '" onclick' not in page
