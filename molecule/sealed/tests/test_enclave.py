"""A sealed enclave as its provider sees it, and what its members are given."""

import re
import subprocess

from harness import cutoff, observe, provider, secrets
from harness.cutoff import OUTSIDE
from harness.observe import eventually, gateway

from emulator.paths import IMAGE, LOGS


def test_the_provider_sees_a_marker_neither_in_ceph_nor_on_the_switch(ward):
    assert ward.placed == {"ward-1": ("node1", "trusted"), "ward-2": ("node3", "trusted")}
    assert provider.sees_a_marker(ward) == {"ceph": False, "iscsi": False, "peer": False}


def test_after_the_launch_only_ike_and_esp_have_crossed_the_port(ward, seen):
    after = list(provider.frames(seen["clear"]))
    after = after[max(number for number, frame in enumerate(after) if b"/bolted/v1/launch" in frame) :]
    kinds = {(frame[23], min(int.from_bytes(frame[34:36]), int.from_bytes(frame[36:38]))) for frame in after}
    assert kinds == {(6, 9002), (17, 500)}  # the end of the launch's own connection, and IKE
    tunnels = re.findall(r"^\s+aead (\S+)", ward.member().check_output(OUTSIDE + "ip xfrm state"), re.M)
    assert set(tunnels) == {"rfc4106(gcm(aes))"} and len(tunnels) >= 4


def test_a_host_on_the_enclaves_vlan_gets_no_answer(ward):
    home = observe.neighbour(ward.address(1))
    with provider.intruder(ward) as answers:
        assert answers(f"{home}:80") == ["open"]  # the public firmware, so the intruder is on the VLAN
        targets = [f"{ward.address(1)}:{port}" for port in (22, 9003, 7)] + [f"{home}:3260", f"{home}:53"]
        assert answers(*targets) == ["silent"] * 5


def test_members_volume_keys_differ_and_standard_tools_open_the_header_with_the_key_alone(ward, tmp_path):
    found = []
    for member in ward.record["members"].values():
        (tmp_path / "header").write_bytes(provider.read("clinic", member["disk"], 0, 2 << 20))
        (tmp_path / "key").write_bytes(bytes.fromhex(member["volume"]["key"]))
        command = ["/sbin/cryptsetup", "luksDump", "-q", "--dump-volume-key", "--key-file=key", "header"]
        dump = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
        found.append("".join(dump.partition("MK dump:")[2].split()))
        assert found[-1] == member["volume"]["key"]
    assert found[0] != found[1]


def test_a_changed_block_of_the_image_is_an_error_and_never_data(ward):
    path = ward.member().check_output("ls /usr/lib/modules/*/kernel/fs/xfs/xfs.ko*")
    ask = ["/sbin/debugfs", "-R", f"bmap {path} 40", f"{IMAGE}?offset={1 << 20}"]
    block = int(subprocess.run(ask, capture_output=True, check=True).stdout)
    base = ward.record["members"]["ward-1"]["disk"].replace("disk.", "base.")
    provider.flip("clinic", base, (1 << 20) + block * 4096)
    assert "Input/output error" in ward.member().run("cat %s > /dev/null", path).stderr
    provider.flip("clinic", base, (1 << 20) + block * 4096)
    assert ward.member().check_output("sha256sum %s", path) == ward.member(2).check_output("sha256sum %s", path)


def test_members_use_their_certificates_for_mutual_tls(ward):
    options = "-cert cert.pem -key key.pem -CAfile ca.pem -CRL crl.pem -crl_check -verify_return_error"
    ward.member(2).check_output(
        f"cd /run/bolted/tls; systemd-run -d openssl s_server -www -port 4433 -Verify 1 {options}"
    )
    ask = "cd /run/bolted/tls && curl -sS --cacert ca.pem --crlfile crl.pem https://ward-2:4433/"
    assert "Subject: CN=ward-1" in eventually(
        lambda: ward.member().check_output(f"{ask} --cert cert.pem --key key.pem")
    )
    assert ward.member().run(ask).rc != 0
    keylimes = gateway("clinic").file("/etc/bolted/keylime/ca.pem").content_string
    assert (
        ward.member().file("/run/bolted/tls/ca.pem").content_string == (ward.folder / "ca.pem").read_text() != keylimes
    )


def test_secrets_are_in_memory_alone(ward, seen):
    member = ward.member()
    assert member.file("/run/bolted/secrets/token").content_string == seen["secret"]
    assert (
        member.check_output("stat --file-system --format %T /run/bolted/secrets /run/bolted/tls").split()
        == ["ramfs"] * 2
    )
    places = {"output": seen["output"], "wanted": (ward.folder / "wanted.json").read_text()}
    places["journal"] = member.check_output("journalctl --output cat; cat /proc/cmdline")
    assert secrets.leaks(secrets.of_enclave(ward.record) | {"secret": "of the clinic"}, places) == []


def test_the_tenants_system_writes_nothing_to_the_console(ward, seen):
    ward.member().run("echo '<0>loud' > /dev/kmsg; echo loud > /dev/console; echo loud > /dev/ttyS0")
    console = (LOGS / "node1-console.log").read_bytes()[seen["console"] :]
    assert console.partition(b"bolted: launching")[2].strip() == b"" and b"bolted: launching" in console


def test_a_full_disk_says_no_space_and_stays_whole(ward):
    member = ward.member(2)
    member.check_output("fallocate -l $(($(df --output=avail -B1 / | tail -1) - 2000000)) /root/most")
    filling = member.run(
        "setpriv --reuid 1 --regid 1 --clear-groups dd if=/dev/urandom of=/var/tmp/rest bs=1M conv=fsync"
    )
    assert "No space left on device" in filling.stderr
    member.check_output("sync && cksum /var/tmp/rest && rm /root/most /var/tmp/rest && sync")
    assert member.run("dmesg | grep -E 'I/O error|EXT4-fs error'").stdout == ""


def test_honest_work_and_a_restart_of_the_agent_have_revoked_nobody(ward):
    ward.member().check_output("pkill -f ^@bolted-agent")
    cutoff.await_quotes(ward, 1, 2)
    assert sorted(observe.targets("clinic")) == ["ward-1", "ward-2"]
