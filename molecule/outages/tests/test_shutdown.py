"""Shutdowns that take five minutes, and what the next boot finds."""

import pytest
from harness import files, provider
from harness.files import PATHS
from harness.observe import eventually, gateway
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
READER = """import collections, errno, os
file, found = os.open("/data/large", os.O_RDONLY | os.O_DIRECT), collections.Counter()
for at in range(0, 24 << 20, 1 << 20):
    try:
        found["right" if os.pread(file, 1 << 20, at) == b"x" * (1 << 20) else "wrong"] += 1
    except OSError as error:
        found[errno.errorcode[error.errno]] += 1
print(*sorted(found))"""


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


def test_a_lost_object_of_an_encrypted_share_is_an_error_and_never_zeros(safe):
    def in_files(code):
        opening = "pool = c.open_ioctx('bolted.files.physics'); pool.set_namespace('bolted-physics')"
        return provider.in_pool("physics", f"{opening}\n{code}")

    whole = "result = [one.key for one in pool.list_objects() if one.stat()[0] == 4 << 20]"
    before = in_files(whole)
    safe.member().check_output("head -c 24M /dev/zero | tr '\\0' x > /data/large; sync /data/large; sync")
    assert safe.member().check_output("python3 -c %s", READER) == "right"
    new = sorted({*in_files(whole)} - {*before})
    in_files(f"pool.remove_object({new[len(new) // 2]!r})")
    gateway("physics").check_output("systemctl restart bolted-filer-encrypted@safe")
    files.detach(safe.member(), "python3 -c %s", READER)
    assert eventually(lambda: safe.member().check_output("cat /tmp/detached.log"), 300) == "EIO right"
