"""One member is revoked. The other keeps the shares, which outlast a wrong key and the enclave's release."""

from harness import cutoff, manual, observe
from harness.files import PATHS
from harness.observe import eventually, gateway


def test_an_unlisted_program_costs_a_member_its_peer_its_shares_its_disk_its_port_and_its_power(ward):
    def connected(number):
        return gateway("clinic").check_output(f"ss -Htn state established sport = 20001 dst {ward.address(number)}")

    before, certificate = cutoff.connections(ward, 1), cutoff.certificate(ward.member(2))
    assert len(before) == 2 and cutoff.knows(ward, 1, 2) and cutoff.is_on("node3")
    ward.member(2).check_output(f"ls {PATHS[1]}")
    assert connected(2)
    digest = cutoff.violate(ward.member(2))
    eventually(lambda: not connected(2), 60)
    assert ward.address(2) not in gateway("clinic").check_output("nft list chain inet bolted shares")
    cutoff.await_disk_and_power(ward, 2, "node3")
    eventually(lambda: "node3" not in observe.vlans() and not cutoff.knows(ward, 1, 2))
    assert cutoff.refuses(ward.member(), certificate) and cutoff.connections(ward, 2) == []
    ward.run("status").failed(f"{cutoff.UNLISTED} (sha256 {digest}) is not allowed")
    assert ward.placed == {"ward-1": ("node1", "trusted"), "ward-2": ("node3", "revoked")}
    assert cutoff.connections(ward, 1) == before
    ward.member(1).check_output("cat /data/word")


def test_a_wrong_key_formats_nothing(ward):
    word, key = ward.member().check_output("cat /data/word"), ward.record["shares"]["data"]["key"]
    record = ward.folder / "enclave.json"
    record.write_text(record.read_text().replace(key, key[::-1]))
    ward.run("create", nodes=1).failed("or its key is wrong. Nothing was formatted")
    record.write_text(record.read_text().replace(key[::-1], key))
    ward.run("create", nodes=1).succeeded()
    assert ward.member().check_output("echo 3 > /proc/sys/vm/drop_caches; cat /data/word") == word


def opened_by_the_manual(ward, folder, file):
    commands = manual.commands("shares.md", "gocryptfs").replace("PROJECT/ENCLAVE.ID/NAME", f"clinic/ward.*/{folder}")
    script = f"""mount -t tmpfs none /mnt; cd /mnt; mkdir -p cephfs/bolted-clinic
ceph-fuse --conf /etc/bolted/ceph.conf --id bolted-clinic -r /bolted-clinic /mnt/cephfs/bolted-clinic < /dev/null >&2
trap 'umount /mnt/share /mnt/opened /mnt/cephfs/bolted-clinic' EXIT
echo {ward.record["shares"]["data"]["key"]} | {{ {commands} }} >&2
cat /mnt/share/{file}"""
    return gateway("clinic").check_output("unshare --mount --pid --fork --mount-proc sh -ec %s", script)


def test_the_manuals_commands_find_the_last_synced_file_of_a_snapshot_and_of_a_released_share(ward):
    """The snapshot has the file in its journal alone, as has a share whose gateway was lost."""
    ward.member().check_output("echo synced > /data/last; sync /data/last /data")
    ward.run("snapshot", snapshot="monday", snapshot_shares="data").succeeded()
    assert opened_by_the_manual(ward, "data/.snap/monday", "last") == "synced"
    ward.run("release").succeeded()
    assert opened_by_the_manual(ward, "data", "last") == "synced"
