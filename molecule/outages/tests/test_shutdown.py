"""Shutdowns that take five minutes, and what the next boot finds."""

import pytest
from harness.files import PATHS
from harness.observe import gateway
from harness.tenants import together

SLOW = "for n in $$(seq 60); do echo $$n >> /root/last; sync /root/last; sleep 5; done"
DAMAGE = "echo test > /sys/fs/ext4/$$(basename $$(findmnt -no SOURCE /))/trigger_fs_error"
# These are the commands with which release 0.1.0 made an encrypted share.
AS_THE_RELEASE_MADE_IT = """mount -t tmpfs none /mnt; cd /mnt; mkdir stored opened share
ceph-fuse --conf /etc/bolted/ceph.conf --id bolted-physics -r /bolted-physics stored < /dev/null
trap 'umount opened; sync -f stored; until umount stored; do sleep 1; done' EXIT
echo {key} | gocryptfs -q -masterkey=stdin -deterministic-names -noprealloc stored/safe.*/{name} opened
rm opened/*; truncate -s 128M opened/image
mke2fs -q -t ext4 -b 4096 -m 0 -E nodiscard,assume_storage_prezeroed=1,root_owner={owner}:{owner} opened/image
mount -o loop opened/image share; echo old > share/file; chown {owner}:{owner} share/file; chmod 640 share/file
ln share/file share/hard; ln -s file share/soft; truncate -s 1G share/sparse; umount share
"""


def stop_slowly(enclave, then="true"):
    options = "--property=RemainAfterExit=yes --property=TimeoutStopSec=infinity"
    enclave.member().check_output(f"systemd-run {options} %s true", f"--property=ExecStop=sh -c '{SLOW}; {then}'")


def go_back_to_ext4(safe):
    """The record calls the SMB share converted, as if its conversion had failed, so that it is served as it is."""
    for name, owner in (("data", 1234), ("docs", 65534)):
        script = AS_THE_RELEASE_MADE_IT.format(name=name, owner=owner, key=safe.record["shares"][name]["key"])
        gateway("physics").check_output("unshare --mount --pid --fork --mount-proc sh -ec %s", script)
    record = safe.folder / "enclave.json"
    record.write_text(record.read_text().replace('"checksummed": true', '"checksummed": false', 1))


@pytest.fixture(scope="module", autouse=True)
def _restarted(watched, safe, ledgers):
    def release_and_create():
        safe.run("release").succeeded()
        go_back_to_ext4(safe)
        assert "share data: converting it to btrfs" in safe.run("create").succeeded().text

    stop_slowly(watched, DAMAGE)
    stop_slowly(safe)
    counts = {name: ledgers[name].acknowledged() for name in ("watched", "safe")}
    together(lambda: watched.run("reboot").succeeded(), release_and_create)
    for name, count in counts.items():
        ledgers[name].assert_holds(count)


def test_a_reboot_and_a_release_wait_for_the_last_record(watched, safe):
    for one in (watched, safe):
        assert one.member().check_output("cat /root/last").split() == [str(number + 1) for number in range(60)]


def test_a_root_that_is_marked_as_damaged_is_checked_before_it_is_mounted(watched):
    header = watched.member().check_output("dumpe2fs -h $(findmnt -no SOURCE /)")
    fields = {key: value.strip() for key, _, value in (line.partition(":") for line in header.splitlines())}
    assert (fields["Filesystem state"], fields["Mount count"]) == ("clean", "1")


def test_the_releases_shares_open_whole_converted_or_not(safe):
    for path in PATHS:
        assert safe.member().check_output(f"cd {path}; cat file hard; stat -c %s sparse") == f"old\nold\n{1 << 30}"
    assert safe.member().check_output("cd /data; stat -c '%u %a %h' file; readlink soft") == "1234 640 2\nfile"
    mounts = gateway("physics").check_output("cat $(pgrep 'ganesha|smbd' | sed 's,.*,/proc/&/mounts,')")
    assert {line.split()[2] for line in mounts.splitlines() if line.startswith("/dev/loop")} == {"btrfs", "ext4"}
