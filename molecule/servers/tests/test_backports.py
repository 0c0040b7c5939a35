"""A member boots Debian's backports kernel, from an image whose sshd_config would shut the controller out."""

from harness import observe
from harness.cutoff import OUTSIDE
from harness.tenants import play

from emulator import backports


def test_a_member_boots_the_backports_kernel_with_every_protection_that_needs_its_modules(enclave):
    play("physics", "image_import", image_import_name="backports", image_import_file=str(backports.IMAGE)).succeeded()
    user = enclave("physics", "newer", "node3", image="backports", encrypt_disk=True, ipsec=True)
    try:
        user.run("create").succeeded()
        member = user.member()
        assert tuple(map(int, member.check_output("uname -r").split(".")[:2])) >= (6, 16)
        assert "PermitRootLogin no" in member.file("/etc/ssh/sshd_config").content_string
        assert "crypt" in member.check_output("cat /sys/block/dm-*/dm/name /proc/modules")
        assert "proto esp" in member.check_output(OUTSIDE + "ip xfrm state")

        before = observe.service("physics").get("nodes/node3/console").json()
        observe.host("isolation").check_output("systemctl restart bolted-isolation")
        assert "bolted: launching" in before
        observe.eventually(lambda: observe.service("physics").get("nodes/node3/console").json().startswith(before[:99]))
    finally:
        user.delete()
        play("physics", "image_delete", image_delete_name="backports").succeeded()
