"""A member that is replaced from a snapshot boots the same files under another key."""

from harness.tenants import Enclave


def test_the_kernel_opens_a_disk_that_the_controller_has_put_under_a_new_key(tmp_path):
    def key():
        return again.record["members"]["again-1"]["volume"]["key"]

    again = Enclave("physics", "again", "node1", encrypt_disk=True, disk_size="1G")
    try:
        again.run("create").succeeded()
        again.member().check_output("head -c 20M /dev/urandom > data && sha256sum data > sums")
        again.run("snapshot", snapshot="good").succeeded()
        again.member().check_output("touch later")
        old = key()
        assert "encrypting its disk under a new key" in again.run("create", replace="again-1:good").succeeded().text
        assert key() != old
        member = again.member()
        member.check_output("! test -e later && cp data copy && sync && echo 3 > /proc/sys/vm/drop_caches")
        member.check_output("sha256sum --check sums && cmp data copy")
        assert member.run("dmesg | grep -E 'I/O error|EXT4-fs error|INTEGRITY AEAD'").stdout == ""
        file = tmp_path / "good.img"
        again.run("snapshot", snapshot="good", snapshot_action="export", snapshot_file=str(file)).succeeded()
        assert member.check_output("cat sums").encode() in file.read_bytes()
    finally:
        again.delete()
