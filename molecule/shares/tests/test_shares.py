"""physics has its filers on its gateway, and genomics on a filer host. The tests share boots, and run in order."""

import secrets

import pytest
from harness import files, observe, provider
from harness.files import PATHS, SHARES
from harness.observe import gateway, host
from harness.tenants import Enclave, at_the_gate, deploy, deployed, finish, with_filer_host

ours = Enclave("physics", "team", "node1", "node3", shares=SHARES, disk_size="2G")
theirs = Enclave("genomics", "team", "node2", shares=SHARES, disk_size="2G", ipsec=True)
FILERS = {
    "gateway": (ours, "gateway-physics", "bolted-filer@team"),
    "filer host": (theirs, "filer1", "bolted-filers-genomics@*"),
}
HOSTS = "ceph1,filer1,gateway-genomics"
AS_A_USER = "import os, socket, sys; os.setuid(1000); socket.create_connection((sys.argv[1], 2049), 3)"


@pytest.fixture(scope="module", autouse=True)
def _running():
    with deployed(with_filer_host, HOSTS):
        try:
            for process in [one.start("create") for one in (ours, theirs)]:
                finish(process).succeeded()
            yield
        finally:
            for one in (ours, theirs):
                one.delete()


def pids(machine):
    return host(machine).check_output("pgrep -x ganesha.nfsd; pgrep -xo smbd")


@pytest.mark.parametrize("path", PATHS)
def test_two_members_see_each_others_writes_and_locks(path):
    files.assert_writes_and_locks_are_shared(ours.member(1), ours.member(2), path)


def test_another_projects_share_of_the_same_name_is_separate_and_ids_are_kept():
    for one in (ours, theirs):
        kinds = one.member().check_output("findmnt --list --noheadings --types nfs4,cifs --output fstype").split()
        assert sorted(kinds) == ["cifs", "nfs4"]
    assert theirs.member().check_output(f"find {' '.join(PATHS)} -mindepth 1") == ""
    ours.member(1).check_output("install -o 1234 -g 5678 -m 600 /dev/null /data/owned")
    assert ours.member(2).check_output("stat -c '%u %g %a' /data/owned") == "1234 5678 600"
    assert gateway("genomics").run("pgrep 'ganesha|smbd'").rc == 1 and pids("filer1")


def test_ceph_confines_a_filers_key():
    folder = "team." + ours.record["members"]["team-1"]["disk"].rpartition(".")[2]
    allowed = files.with_filer_key("physics", {
        "own files": f"mount('/bolted-physics').stat('{folder}/data/word')",
        "own objects": "next(pool('bolted.files.physics', 'bolted-physics').list_objects()).stat()",
        "another's files": "mount('/bolted-genomics')",
        "the root": "mount('/')",
        "another's objects": "pool('bolted.files.genomics', 'bolted-genomics').stat('any')",
        "another namespace": "pool('bolted.files.physics', 'bolted-genomics').stat('any')",
        "names": "pool('bolted.metadata', '').stat('1.00000000')",
        "own disks": "pool('bolted-physics', '').stat('rbd_directory')",
        "sizes": f"mount('/bolted-physics').setxattr('{folder}/data', 'ceph.quota.max_bytes', b'0', 0)",
        "snapshots": f"mount('/bolted-physics').mkdir('{folder}/data/.snap/mine', 0o755)",
    })  # fmt: skip
    assert {name for name, yes in allowed.items() if yes} == {"own files", "own objects"}


def test_only_admitted_members_reach_the_filer():
    address = observe.neighbour(ours.address(1))
    targets = [f"{address}:{port}" for port in (2049, 445, 20000, 20001)]
    with provider.intruder(ours) as answers:
        assert answers(*targets, f"{address}:80") == ["silent"] * 4 + ["open"]
    assert "TimeoutError" in ours.member().run("python3 -c %s %s", AS_A_USER, address).stderr
    other = Enclave("physics", "other", "light1")
    try:
        with at_the_gate(other):
            assert not {445, 2049} & set(observe.open_ports("light1", address))
        other.run("create").succeeded()
        for near in (address, observe.neighbour(other.address(1))):
            assert not any(observe.reaches(other.member(), near, port) for port in (445, 20001))
        assert observe.reaches(ours.member(), address, 445)
    finally:
        other.delete()


def test_with_ipsec_no_share_is_in_the_clear():
    for one, node in ((ours, "node1"), (theirs, "node2")):
        for path in PATHS:
            marker = secrets.token_hex(16)
            with observe.captured(node, "ip") as capture:
                one.member().check_output(f"echo {marker} > {path}/marker; sync")
                assert (marker.encode() in capture()) == (one is ours)
            assert files.in_ceph(one.project, marker)


def test_a_container_has_its_own_network_and_root_and_no_path_to_write_and_run():
    machine = host("filer1")
    pid = machine.check_output("pgrep -x ganesha.nfsd")
    assert "CapEff:\t0000000000000000" in machine.check_output(f"cat /proc/{pid}/status")
    assert machine.check_output(f"stat -c %u /proc/{pid}") != "0"
    assert not machine.file(f"/proc/{pid}/root/etc/bolted-filers").exists
    mounts = [
        line.split() for line in machine.check_output(f"findmnt -N {pid} -lnU -o target,vfs-options").splitlines()
    ]
    assert [path for path, options in mounts if not {"ro", "noexec"} & set(options.split(","))] == []
    inside = f"nsenter --net --target {pid} python3 -c %s %s %s"
    places = {"172.30.3.2": 3300, "172.30.6.2": 80, "172.30.15.2": 22, "169.254.0.1": 22}
    assert [machine.run(inside, observe.CONNECT, *map(str, one)).rc for one in places.items()] == [0, 1, 1, 1]


@pytest.mark.parametrize("path", PATHS)
def test_a_full_share_gives_an_error_and_loses_nothing(path):
    files.assert_a_full_share_loses_nothing(ours.member(), path)


@pytest.mark.parametrize("place", FILERS)
def test_a_filer_that_is_killed_under_load_comes_back_with_every_synced_write(place):
    one, machine, unit = FILERS[place]
    files.assert_a_killed_filer_keeps_synced_writes(one.member(), host(machine), unit)


def test_adding_and_removing_a_project_disturbs_no_other():
    def with_another(variables, groups):
        with_filer_host(variables, groups)
        variables["site_projects"]["clinic"]["filers"] = "filer1"

    before = pids("filer1")
    for change, listens in ((with_another, True), (with_filer_host, False)):
        deploy(change, "filer1").succeeded()
        assert (":2201 " in host("filer1").check_output("ss -ltn"), pids("filer1")) == (listens, before)
    theirs.member().check_output("echo still > /data/still; sync")


def test_sizes_grow_within_the_quota_and_do_not_shrink_below_what_is_stored():
    def sized(size):
        return [SHARES[0] | {"size": size}, SHARES[1]]

    theirs.run("create", shares=sized("2G")).failed("and its quota is 2048M")
    before = pids("gateway-physics")
    ours.member().check_output("dd if=/dev/zero of=/data/large bs=1M count=70 conv=fsync")
    observe.eventually(lambda: ours.run("create", "--check", shares=sized("64M")).failed("so it cannot shrink"), 90)
    ours.run("create", shares=sized("1G")).succeeded()
    observe.eventually(lambda: ours.member().check_output("df -BM --output=size /data").split()[1] == "1024M")
    assert pids("gateway-physics") == before
    ours.member().check_output("rm /data/large")
    ours.run("create").succeeded()
    assert ours.run("create").succeeded().changed == 0


def test_a_share_is_kept_until_it_is_deleted_by_name():
    said = theirs.run("create", shares=SHARES[:1]).succeeded().text
    assert "share docs is not in enclave_shares, and is kept" in said
    assert theirs.member().run(f"mountpoint {PATHS[1]}").rc != 0
    theirs.run("create", delete_shares="docs").failed("take it out of enclave_shares first")
    theirs.run("create").succeeded()
    assert theirs.member().file(f"{PATHS[1]}/marker").exists
    assert "deleted share docs" in theirs.run("create", shares=SHARES[:1], delete_shares="docs").succeeded().text
    theirs.run("create").succeeded()
    assert theirs.member().check_output(f"ls -A {PATHS[1]}") == ""


def test_shares_outlive_release_a_snapshot_restores_and_a_later_member_mounts_them():
    ours.member().check_output(f"echo monday | tee /data/day {PATHS[1]}/day")
    ours.run("snapshot", snapshot="monday", snapshot_shares="data,docs").succeeded()
    ours.member().check_output(f"echo tuesday | tee /data/day /data/later {PATHS[1]}/day")
    restore = {"snapshot": "monday", "snapshot_action": "restore", "snapshot_shares": "data"}
    ours.run("snapshot", **restore).failed("share data is being served")
    ours.run("release").succeeded()
    assert gateway("physics").run("pgrep 'ganesha|smbd'").rc == 1
    ours.run("snapshot", **restore).succeeded()
    ours.run("create", nodes=1, replace="team-1").succeeded()
    assert ours.member().check_output(f"cat /data/day {PATHS[1]}/day").split() == ["monday", "tuesday"]
    assert ours.member().check_output("stat -c '%u %g %a' /data/owned; ls /data/later || true") == "1234 5678 600"


@pytest.mark.parametrize("one", [ours, theirs], ids=FILERS)
def test_a_filer_that_has_stopped_holds_nothing_in_ceph(one):
    assert len(files.sessions(one.project)) == len(SHARES) + 1  # and one for the canary
    one.run("release").succeeded()
    observe.eventually(lambda: not files.sessions(one.project), 20)
