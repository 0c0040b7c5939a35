"""An attested enclave with both switches on, and padding. The tests run in order."""

import json
import re
import struct
import subprocess

import pytest
from harness import cutoff, manual, observe, provider
from harness.observe import eventually, gateway
from harness.tenants import Enclave, edited

from emulator import faults

safe = Enclave("physics", "safe", "node1", "node4", nodes=1, encrypt_disk=True, ipsec_padding=True, disk_size="2G")
INSIDE = "nsenter --mount --target $(pgrep -f ^@bolted-early)"
SUMS = "cd /root && sha256sum --check --quiet sums"
seen = {}


@pytest.fixture(scope="module", autouse=True)
def _running():
    safe.run("create").succeeded()
    yield
    safe.delete()
    observe.assert_only()


def volume():
    return safe.record["members"]["safe-1"]["disk"]


def blocks_in_use():
    status = safe.member().check_output(f"{INSIDE} /usr/sbin/dmsetup status")
    return int(re.search(r"thin-pool \d+ \S+ (\d+)/", status)[1])


def charon(command):
    return gateway("physics").check_output(f"swanctl {command} --uri unix:///run/bolted-ipsec/vici")


def test_a_member_that_joins_later_is_reached_with_no_restart_and_every_packet_has_one_size():
    boot = safe.member().check_output("cat /proc/sys/kernel/random/boot_id; pgrep -f ^@charon")
    safe.run("create", nodes=2, networks=[{"name": "plain", "subnet": "10.77.0.0/24", "cleartext": True}]).succeeded()
    with observe.captured("node1", f"esp and src {safe.address(1)}") as capture:
        cutoff.await_tunnel(safe, 1, 2)
        safe.member().check_output("ping -c 1 -s 1000 safe-2 && ping -c 1 safe-2")
        assert len({len(frame) for frame in provider.frames(capture())}) == 1
    assert safe.member().check_output("cat /proc/sys/kernel/random/boot_id; pgrep -f ^@charon") == boot
    assert "10.77.0.3/24" in safe.member(2).check_output("ip -brief address show up dev plain")
    safe.member(2).check_output("echo left behind > /root/note")
    safe.run("create", networks=[]).succeeded()


def test_the_manuals_commands_open_a_parked_disk_with_its_key():
    """safe-1 is lent the volume of safe-2, and runs the tools of its early userspace, since the image has none."""
    parked = safe.record["members"]["safe-2"]
    target = f"tgtadm --control-port {observe.tgt_port('physics', 'safe-1')} --mode logicalunit --tid 1 --lun 4"
    store = f"--bstype rbd -b bolted-physics/{parked['disk']} --bsopts 'conf=/etc/bolted/ceph.conf;id=bolted-physics'"
    gateway("physics").check_output(f"{target} --op new {store} && {target} --op update --params lbppbe=3")
    commands = manual.commands("sealed.md", "dmsetup")
    script = f"""set -e; export DM_DISABLE_UDEV=1
for host in /sys/class/iscsi_host/*; do echo - - 4 > /sys/class/scsi_host/${{host##*/}}/scan; done
for try in $(seq 30); do ls /sys/class/scsi_disk/*:4/device/block/* > /dev/null && break; sleep 1; done
cryptsetup() {{ {INSIDE} /usr/sbin/cryptsetup --disable-locks "$@"; }}; dmsetup() {{ {INSIDE} /usr/sbin/dmsetup "$@"; }}
KEY={parked["volume"]["key"]} SIZE={2 << 21} START={parked["boot"]["root_start"]}
VOLUME=/dev/$(ls /sys/class/scsi_disk/*:4/device/block) IMAGE=/dev/$(ls /sys/class/scsi_disk/*:2/device/block)
udevadm settle; udevadm control --stop-exec-queue; {commands} cat /mnt/root/note; umount /mnt
for name in root disk pool data records; do dmsetup remove $name; done; cryptsetup close volume
echo 1 > /sys/block/${{VOLUME##*/}}/device/delete; udevadm control --start-exec-queue"""
    ssh = ["ssh", "-F", safe.folder / "ssh_config", "safe-1", script]
    done = subprocess.run(ssh, capture_output=True, text=True, check=False)
    gateway("physics").run(f"{target} --op delete")
    assert (done.stdout, done.returncode) == ("left behind\n", 0), done.stderr


def test_rekeying_does_not_wait_on_the_disk_that_the_tunnel_carries():
    def keys():
        return set(re.findall(r"^ +(?:in|out) +(\w{8}),", charon("--list-sas"), re.M))

    name, before = re.match(r"[^:]+", charon("--list-conns"))[0], keys()
    safe.member().check_output("sync; echo 3 > /proc/sys/vm/drop_caches")
    gateway("physics").check_output("systemctl kill --signal STOP 'bolted-disk@*'")
    try:
        charon(f"--rekey --ike {name}")
        eventually(lambda: charon("--rekey --child tunnel") and keys() - before)
    finally:
        gateway("physics").check_output("systemctl kill --signal CONT 'bolted-disk@*'")
    eventually(lambda: safe.member().check_output("touch /root/after && sync") == "", 120)


def test_with_no_tunnel_nothing_is_sent_and_the_disk_outlasts_both_daemons():
    safe.member().check_output("systemd-run --on-active=2 --timer-property=AccuracySec=1 pkill -9 -f ^@charon")
    with observe.captured("node1", "not arp and not esp and not udp port 500 and (ip or ip6)") as capture:
        gateway("physics").check_output("systemctl stop bolted-ipsec")
        assert not observe.reaches(gateway("physics"), safe.address(1), 22)
        gateway("physics").check_output("systemctl start bolted-ipsec")
        eventually(lambda: safe.member().check_output("touch /root/later && sync") == "", 180)
        assert list(provider.frames(capture())) == []
    assert safe.member().run("dmesg | grep -E 'I/O error|EXT4-fs error'").stdout == ""


def test_files_are_whole_after_a_reboot_and_the_disk_has_grown():
    safe.member().check_output("sync")
    first = blocks_in_use()
    safe.member().check_output("cd /root && head -c 16M /dev/urandom > data && sha256sum data > sums && sync")
    seen["middle"] = (first + blocks_in_use()) // 2
    safe.variables["enclave_disk_size"] = "3G"
    safe.run("create").succeeded()
    safe.run("reboot").succeeded()
    safe.member().check_output(SUMS)
    assert int(safe.member().check_output("findmnt --noheadings --bytes --output SIZE /")) > 2800 << 20


def test_a_changed_written_sector_is_an_error_and_never_data():
    """dm-integrity puts its journal first, and then 32 bytes of tag with each 4 KiB."""
    (provided,) = struct.unpack_from("<Q", provider.read("physics", volume(), 2 << 20, 512), 16)
    first = safe.record["members"]["safe-1"]["volume"]["size"] - provided * 512 * 129 // 128
    assert first < 16 << 20, "every boot reads the whole journal"
    middle = first + ((1 << 30) + seen["middle"] * 65536) * 129 // 128
    for expected in ("Input/output error", ""):
        provider.flip("physics", volume(), middle, middle + 200_000)
        reading = safe.member().run(f"echo 3 > /proc/sys/vm/drop_caches; {SUMS}")
        assert expected in reading.stderr and (reading.rc == 0) == (not expected)


def test_a_missing_or_wrong_key_a_damaged_header_or_a_rollback_never_boots_and_files_outlast_a_power_cut():
    def in_ceph(act):
        observe.host("ceph1").check_output(f"rbd snap {act.replace('@', f'bolted-physics/{volume()}@')}")

    in_ceph("create @earlier")
    safe.run("status").succeeded()
    safe.member().check_output("cd /root && head -c 1M /dev/urandom > more && sha256sum more >> sums && sync")
    faults.inject("node1", "power-cut")
    key, store = safe.record["members"]["safe-1"]["volume"]["key"], safe.folder / "enclave.json"
    header = provider.read("physics", volume(), 0, 2 << 20)
    with edited(store, lambda text: text.replace(json.dumps(key), "null")):
        safe.run("create").failed("the disk key of safe-1 is missing")

    store.write_text(store.read_text().replace(key, key[::-1]))
    safe.run("create").failed("the key is not this disk's, and the disk was not touched")
    store.write_text(store.read_text().replace(key[::-1], key))
    provider.flip("physics", volume(), 4200)
    safe.run("create").failed("its LUKS header is damaged, and the disk was not touched")
    provider.flip("physics", volume(), 4200)
    assert provider.read("physics", volume(), 0, 2 << 20) == header

    in_ceph("create @latest")
    in_ceph("rollback @earlier")
    safe.run("create").failed("the disk has been rolled back in Ceph, and was not mounted")
    in_ceph("rollback @latest")

    safe.run("create").succeeded()
    safe.member().check_output(SUMS)
