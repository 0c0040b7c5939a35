"""The clinic's own gateway encrypts its shares. The tests share one enclave, and run in order."""

import secrets

import pytest
from harness import cutoff, files, manual, observe
from harness.files import PATHS, SHARES
from harness.observe import gateway
from harness.tenants import Enclave, play

ward = Enclave("clinic", "ward", "node1", "node3", profile="sealed", disk_size="1G", shares=SHARES)
UNIT = "bolted-filer-encrypted@ward"


@pytest.fixture(scope="module", autouse=True)
def _running():
    play("clinic", "node_accept", node_accept_nodes=["node1", "node3"]).succeeded()
    try:
        ward.run("create").succeeded()
        yield
    finally:
        ward.delete()


@pytest.mark.parametrize("path", PATHS)
def test_members_share_what_ceph_cannot_read(path):
    files.assert_writes_and_locks_are_shared(ward.member(1), ward.member(2), path)
    marker = secrets.token_hex(16)
    ward.member().check_output(f"echo {marker} > {path}/{marker}; sync")
    assert ward.member(2).check_output(f"cat {path}/{marker}") == marker
    assert not files.in_ceph("clinic", marker)


def test_a_killed_filer_keeps_every_synced_write():
    files.assert_a_killed_filer_keeps_synced_writes(ward.member(), gateway("clinic"), UNIT)


def test_a_share_fills_and_grows_and_does_not_shrink():
    files.assert_a_full_share_loses_nothing(ward.member(), "/data")
    ward.run("create", shares=[SHARES[0] | {"size": "64M"}, SHARES[1]]).failed("is encrypted, and cannot shrink")
    ward.variables["enclave_shares"] = [SHARES[0] | {"size": "512M"}, SHARES[1]]
    ward.run("create").succeeded()
    assert int(ward.member().check_output("df -m --output=size /data").split()[1]) > 400


def test_a_revoked_member_loses_its_connections_and_the_other_keeps_its_files():
    def connected(number):
        return gateway("clinic").check_output(f"ss -Htn state established sport = 20001 dst {ward.address(number)}")

    ward.member(2).check_output(f"ls {PATHS[1]}")
    assert connected(2)
    cutoff.violate(ward.member(2))
    observe.eventually(lambda: not connected(2), 60)
    assert ward.address(2) not in gateway("clinic").check_output("nft list chain inet bolted shares")
    ward.member(1).check_output("cat /data/word")


def test_a_wrong_key_formats_nothing():
    word, key = ward.member().check_output("cat /data/word"), ward.record["shares"]["data"]["key"]
    record = ward.folder / "enclave.json"
    record.write_text(record.read_text().replace(key, key[::-1]))
    ward.run("create", nodes=1).failed("or its key is wrong. Nothing was formatted")
    record.write_text(record.read_text().replace(key[::-1], key))
    ward.run("create", nodes=1).succeeded()
    assert ward.member().check_output("echo 3 > /proc/sys/vm/drop_caches; cat /data/word") == word


def opened_by_the_manual(folder, file):
    commands = manual.commands("shares.md", "gocryptfs").replace("PROJECT/ENCLAVE.ID/NAME", f"clinic/ward.*/{folder}")
    script = f"""mount -t tmpfs none /mnt; cd /mnt; mkdir -p cephfs/bolted-clinic
ceph-fuse --conf /etc/bolted/ceph.conf --id bolted-clinic -r /bolted-clinic /mnt/cephfs/bolted-clinic < /dev/null >&2
trap 'umount /mnt/share /mnt/opened /mnt/cephfs/bolted-clinic' EXIT
echo {ward.record["shares"]["data"]["key"]} | {{ {commands} }} >&2
cat /mnt/share/{file}"""
    return gateway("clinic").check_output("unshare --mount --pid --fork --mount-proc sh -ec %s", script)


def test_the_manuals_commands_find_the_last_synced_file_of_a_snapshot_and_of_a_released_share():
    """The snapshot has the file in its journal alone, as has a share whose gateway was lost."""
    ward.member().check_output("echo synced > /data/last; sync /data/last /data")
    ward.run("snapshot", snapshot="monday", snapshot_shares="data").succeeded()
    assert opened_by_the_manual("data/.snap/monday", "last") == "synced"
    ward.run("release").succeeded()
    assert opened_by_the_manual("data", "last") == "synced"
