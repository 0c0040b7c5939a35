"""The clinic's own gateway encrypts its shares."""

import secrets

import pytest
from harness import files
from harness.files import PATHS, SHARES
from harness.observe import gateway

UNIT = "bolted-filer-encrypted@ward"


@pytest.mark.parametrize("path", PATHS)
def test_members_share_what_ceph_cannot_read(ward, path):
    files.assert_writes_and_locks_are_shared(ward.member(1), ward.member(2), path)
    marker = secrets.token_hex(16)
    ward.member().check_output(f"echo {marker} > {path}/{marker}; sync")
    assert ward.member(2).check_output(f"cat {path}/{marker}") == marker
    assert not files.in_ceph("clinic", marker)


def test_a_killed_filer_keeps_every_synced_write(ward):
    files.assert_a_killed_filer_keeps_synced_writes(ward.member(), gateway("clinic"), UNIT)


def test_a_share_fills_and_grows_and_does_not_shrink(ward):
    files.assert_a_full_share_loses_nothing(ward.member(), "/data")
    ward.run("create", shares=[SHARES[0] | {"size": "64M"}, SHARES[1]]).failed("is encrypted, and cannot shrink")
    ward.variables["enclave_shares"] = [SHARES[0] | {"size": "512M"}, SHARES[1]]
    ward.run("create").succeeded()
    assert int(ward.member().check_output("df -m --output=size /data").split()[1]) > 400
