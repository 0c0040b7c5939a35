"""Using shares as members do, and looking at them from Ceph."""

import json
import secrets

from .observe import eventually, host

SHARES = [
    {"name": "data", "path": "/data", "size": "128M", "protocol": "nfs"},
    {"name": "docs", "path": "/srv/team-docs", "size": "128M", "protocol": "smb"},
]
PATHS = [share["path"] for share in SHARES]
LOCK = "import fcntl, sys, time; f = open(sys.argv[1], 'a'); fcntl.lockf(f, fcntl.LOCK_EX | fcntl.LOCK_NB)"
# It notes each block on the root disk, once the share has said that it is safe.
WRITER = """import os, sys, time
folder, log = sys.argv[1], open(sys.argv[2], "w", buffering=1)
for number in range(100_000):
    if os.path.exists(sys.argv[2] + ".stop"):
        break
    try:
        with open(f"{folder}/block{number}", "w") as file:
            file.write(f"{number}\\n" * 1000); file.flush(); os.fsync(file.fileno())
        print(number, file=log)
    except OSError:
        assert "docs" in folder  # An open SMB file does not outlast its server.
    time.sleep(0.2)
print("stopped", file=log)
"""
CHECKER = """import sys
for number in open(sys.argv[2]).read().split()[:-1]:
    assert open(f"{sys.argv[1]}/block{number}").read() == f"{number}\\n" * 1000, number
"""


def detach(member, command, *arguments):
    member.check_output(f"setsid --fork {command} < /dev/null > /tmp/detached.log 2>&1", *arguments)


def assert_writes_and_locks_are_shared(first, second, path):
    word = secrets.token_hex(8)
    first.check_output(f"echo {word} > {path}/word")
    assert second.check_output(f"cat {path}/word") == word
    holder = f"{LOCK}; open('/run/held', 'w'); time.sleep(600)"
    first.check_output("rm -f /run/held")
    detach(first, f"python3 -c %s {path}/lock", holder)
    eventually(lambda: first.file("/run/held").exists, 120)
    refused = second.run(f"python3 -c %s {path}/lock", LOCK)
    assert "BlockingIOError" in refused.stderr or "PermissionError" in refused.stderr, refused
    first.check_output("pkill -x python3")
    eventually(lambda: second.run(f"python3 -c %s {path}/lock", LOCK).rc == 0)


def assert_a_full_share_loses_nothing(member, path):
    kept = member.check_output(f"head -c 1M /dev/urandom | tee {path}/kept | sha256sum; sync")
    fill = f"for n in $(seq 40); do dd if=/dev/zero of={path}/fill$n bs=1M count=8 conv=fsync || break; done; echo end"
    detach(member, "sh -c %s", fill)
    eventually(lambda: member.check_output("sleep 2; cat /tmp/detached.log").endswith("end"), 600)
    log = member.check_output("cat /tmp/detached.log")
    assert "No space left" in log or "quota exceeded" in log, log
    assert member.check_output(f"echo 3 > /proc/sys/vm/drop_caches; sha256sum < {path}/kept") == kept
    member.check_output(f"rm {path}/fill*")
    eventually(lambda: member.run(f"dd if=/dev/zero of={path}/again bs=1M count=1 conv=fsync").rc == 0, 90)


def assert_a_killed_filer_keeps_synced_writes(member, machine, unit):
    logs = {path: f"/root/written{number}" for number, path in enumerate(PATHS)}

    def written():
        return [int(member.check_output(f"wc -l < {log}")) for log in logs.values()]

    for path, log in logs.items():
        member.check_output(f"rm -rf {log}* {path}/load; mkdir {path}/load; touch {log}")
        detach(member, f"python3 -c %s {path}/load {log}", WRITER)
    eventually(lambda: min(written()) > 10, 120)
    machine.check_output("systemctl kill --signal=KILL %s", unit)
    at_the_kill = written()
    eventually(lambda: all(now > then + 10 for now, then in zip(written(), at_the_kill, strict=True)), 400)
    for path, log in logs.items():
        member.check_output(f"touch {log}.stop")
        eventually(lambda: member.check_output(f"tail -n 1 {log}") == "stopped")  # noqa: B023
        member.check_output(f"echo 3 > /proc/sys/vm/drop_caches; python3 -c %s {path}/load {log}", CHECKER)


def in_ceph(project, marker):
    """Whether any object of the project's files, or of CephFS's names, holds the marker."""
    script = f"""import json, rados
c = rados.Rados(conffile=""); c.connect(); found = False
for name in ("bolted.files.{project}", "bolted.files", "bolted.metadata"):
    pool = c.open_ioctx(name); pool.set_namespace(rados.LIBRADOS_ALL_NSPACES)
    for space, key in [(one.nspace, one.key) for one in pool.list_objects()]:
        pool.set_namespace(space)
        try:
            found |= b"{marker}" in pool.read(key, 1 << 23)
        except rados.ObjectNotFound:
            pass
print(json.dumps(found))"""
    return json.loads(host("ceph1").check_output("python3 -c %s", script))


def sessions(project):
    """The folders that a project's filers hold in CephFS."""
    found = [one["client_metadata"] for one in json.loads(host("ceph1").check_output("ceph tell mds.0 session ls"))]
    return [one.get("root") for one in found if one.get("entity_id") == f"bolted-{project}.filer"]


def with_filer_key(project, attempts):
    """Whether Ceph lets the key of a project's filer do each of {name: code}."""
    script = f"""import cephfs, json, rados
c = rados.Rados("bolted-{project}.filer", conffile="", conf={{"keyring": "/etc/ceph/projects.keyring"}}); c.connect()
def mount(root):
    files = cephfs.LibCephFS(rados_inst=c); files.mount(root.encode()); return files
def pool(name, space):
    found = c.open_ioctx(name); found.set_namespace(space); return found
result = {{}}
for name, code in {attempts!r}.items():
    try:
        exec(code); result[name] = True
    except (rados.PermissionError, cephfs.PermissionError, cephfs.PermissionDenied):
        result[name] = False
print(json.dumps(result))"""
    return json.loads(host("ceph1").check_output("python3 -c %s", script))
