"""A database and its client on one member. The tests run in order."""

import json
import shlex
import subprocess

import pytest
from harness import observe
from harness.observe import eventually
from harness.tenants import Enclave, apply_role, running_on_own_image

from emulator import workloads

box = Enclave("physics", "box", "node2", image="podman", watch=True, secrets={"shared": "the members' own"})
SECRETS = {"db": "only-the-database-knows", "web": "only-the-client-knows"}
# The second is text that a shell, systemd or podman would change.
COMMAND = ["db.box-1:8443", "$HOME %i 'a\\nb\" ;"]
named = {}


def apply(name, *options, **more):
    return apply_role(box, "container", *options, **named[name] | more)


def on_member(command, **streams):
    return subprocess.run(["ssh", "-F", box.folder / "ssh_config", "box-1", command], check=True, **streams)


def journal(name):
    return box.member().check_output(f"sleep 2; journalctl --boot --output=cat --unit=bolted-container@{name}")


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("containers")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key"], check=True)
    digest = workloads.save(
        folder / "greeter.tar", workloads.PROGRAM.read_bytes(), Entrypoint=["/greeter"], User="1000"
    )
    for name, secret in SECRETS.items():
        named[name] = {
            "name": name,
            "archive": str(folder / "greeter.tar"),
            "digest": digest,
            "secrets": {name: secret},
        }
    named["db"] |= {
        "ports": ["8443:4443"],
        "volume": {"size": "128M", "path": "/data"},
        "output_to": (folder / "key.pub").read_text(),
    }
    named["web"] |= {"command": COMMAND, "environment": {"MOTTO": "a=b c"}}
    with running_on_own_image(box, workloads.IMAGE):
        yield folder
    observe.assert_only()


def test_each_reads_only_its_own_secret_and_they_reach_each_other_by_mutual_tls():
    assert apply("db", "--check").succeeded().changed and not box.record["containers"]
    for name in named:
        assert SECRETS[name] not in apply(name, "-vvvv").succeeded().output
    eventually(lambda: "heard: db.box-1 greets web.box-1" in journal("web"), 300)
    assert [line for line in journal("web").splitlines() if line.startswith("secret ")] == [
        f"secret web is {SECRETS['web']}"
    ]
    assert f"started as 1000 with {json.dumps(COMMAND, separators=(' ', ''))}" in journal("web")
    assert not apply("web").succeeded().changed


def test_no_account_on_the_member_can_read_them_even_with_the_containers_user_id():
    process = box.member().check_output("pgrep --newest --exact greeter")
    for path in (
        f"/proc/{process}/root/run/bolted/secrets",
        "/run/bolted/containers/web/secrets",
        "/run/bolted-containers/db",
    ):
        assert box.member().check_output(f"ls {path}")
        assert (
            "Permission denied"
            in box.member().run(f"setpriv --reuid=1000 --regid=1000 --clear-groups ls {path}").stderr
        )


def test_one_changed_byte_or_another_command_gets_nothing(folder):
    """Root starts each by hand, as the unit would. The byte is in a setting, so the watch has no objection to it."""
    other = workloads.save(folder / "other.tar", workloads.PROGRAM.read_bytes(), Entrypoint=["/greeter"], User="1001")
    apply("web", archive=str(folder / "other.tar")).failed("does not have the image")
    on_member("podman load --quiet", input=(folder / "other.tar").read_bytes())
    words = (
        box.member()
        .check_output("cat /proc/$(pgrep --oldest --full -- '^podman.*--name=bolted-web')/cmdline")
        .split("\0")
    )
    usual = shlex.join(filter(None, words)).replace("bolted-web", "by-hand").replace("--rm", "--rm --timeout=15")
    assert SECRETS["web"] in box.member().run(f"{usual} || true").stderr
    for why, changed in {
        f'its image is "{other[7:]}"': usual.replace(named["web"]["digest"], other),
        "it has another command": f"{usual} more",
        "it has another environment": usual.replace("MOTTO=a", "MOTTO=b"),
    }.items():
        done = box.member().run(changed)
        assert done.rc and "started" not in done.stderr
        assert why in box.member().check_output("journalctl --sync; journalctl --identifier=bolted-container --lines=1")


def test_the_volume_and_the_output_are_ciphertext_outside(folder):
    box.member().check_output("sync; systemctl restart bolted-container@db")
    assert "secret" not in journal("db")
    first = box.member().check_output("ls /var/log/bolted-containers/* | head -n 1")
    said = on_member(f"age --decrypt --identity - {first}", input=(folder / "key").read_bytes(), capture_output=True)
    assert f"secret db is {SECRETS['db']}".encode() in said.stdout
    assert box.member().run(f"grep -r {SECRETS['db']} /var/log /var/lib/containers /etc").rc == 1
    stored = "$(ls -d /sys/block/sd* | tail -n 1 | sed s,sys/block,dev,)"
    assert box.member().check_output(f"head -c 4 {stored}") == "LUKS"
    assert "only the volume has" in box.member().check_output("cat /run/bolted-containers/db/starts")


@pytest.mark.parametrize("form", ["docker-archive", "oci-archive"])
def test_an_archive_from_podman_save_has_the_id_that_podman_gives_it(folder, form):
    with (folder / "saved.tar").open("wb") as saved:
        on_member(f"podman save --quiet --format={form} greeter:latest", stdout=saved)
    inspect = "podman load --quiet >&2; podman image inspect --format {{.Id}} greeter:latest"
    digest = on_member(inspect, input=(folder / "saved.tar").read_bytes(), capture_output=True).stdout.decode().strip()
    apply("web", "--check", archive=str(folder / "saved.tar"), digest=digest).succeeded()


def test_they_come_back_after_the_members_own_reboot_and_it_is_still_trusted():
    starts = len(box.member().check_output("cat /run/bolted-containers/db/starts").splitlines())
    boot = box.member().check_output("cat /proc/sys/kernel/random/boot_id; systemctl --no-block reboot")
    script = "cat /proc/sys/kernel/random/boot_id; sleep 3; journalctl --boot --unit=bolted-container@web"

    def is_back():
        ssh = ["timeout", "60", "ssh", "-F", box.folder / "ssh_config", "box-1", script]
        said = subprocess.run(ssh, capture_output=True, text=True, check=False).stdout
        return boot not in said and "heard: db.box-1 greets web.box-1" in said

    eventually(is_back, 900)
    lines = on_member("cat /run/bolted-containers/db/starts", capture_output=True).stdout.splitlines()
    assert len(lines) > starts
    box.run("status").succeeded()


def test_a_container_that_is_removed_leaves_no_secret():
    apply("db", state="absent").succeeded()
    found = on_member(
        f"grep -rl {SECRETS['db']} /run/bolted; ls /run/bolted/volumes; podman ps --format {{{{.Names}}}}",
        capture_output=True,
    )
    assert found.stdout.split() == [b"bolted-web"]
