"""A Ceph cluster of one monitor, one manager and one OSD in memory, with Debian's bindings."""

import json
import signal
import sys
import time
import uuid
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import rados
import rbd

from ansible_collections.bolted.metal.plugins.module_utils.site.ceph import READS_MAPS

from .programs import WORK, run, start, stop, wait_until

FOLDER, CONF, KEYRING = WORK / "ceph", Path("/etc/ceph/ceph.conf"), WORK / "ceph/keyring"
PATIENCE = dict.fromkeys(("client_mount_timeout", "rados_mon_op_timeout", "rados_osd_op_timeout"), "3")
EVERYTHING = ["--cap", "mon", "allow *", "--cap", "osd", "allow *", "--cap", "mgr", "allow *"]
USERS = {
    "mon.": ["--cap", "mon", "allow *"],
    "client.admin": EVERYTHING,
    "mgr.a": EVERYTHING,
    "osd.0": EVERYTHING,
    "client.provider": ["--cap", "mon", READS_MAPS, "--cap", "osd", "profile rbd pool=public"],
    "client.tenant": [
        *("--cap", "mon", READS_MAPS),
        *("--cap", "osd", "profile rbd pool=own, profile rbd-read-only pool=public"),
    ],
}
SETTINGS = f"""\
[global]
fsid = {uuid.uuid4()}
mon_host = v2:127.0.0.1:3300
public_addr = 127.0.0.1
ms_bind_msgr1 = false
keyring = {KEYRING}
run_dir = {FOLDER}
log_file = /dev/null
mon_data = {FOLDER}/mon
mon_data_avail_crit = 0
mon_allow_pool_delete = true
mon_allow_pool_size_one = true
osd_data = {FOLDER}/osd
osd_objectstore = memstore
osd_pool_default_size = 1
osd_pool_default_pg_autoscale_mode = off
osd_crush_chooseleaf_type = 0
osd_op_queue = wpq
# These only make new pools and full pools known sooner.
paxos_propose_interval = 0.02
mon_tick_interval = 1
mgr_tick_period = 1
mgr_stats_period = 1
# As on a gateway.
rbd_default_clone_format = 2
rbd_cache = false
"""
ROLL_BACK = """
import rados, rbd, sys
with rados.Rados("tenant", conffile="", conf={"rbd_concurrent_management_ops": "1"}) as cluster:
    rbd.Image(cluster.open_ioctx("own"), sys.argv[1]).rollback_to_snap(sys.argv[2])
"""


class Cluster:
    def __init__(self):
        for name in ("osd", "no-modules"):
            (FOLDER / name).mkdir(parents=True)
        CONF.write_text(SETTINGS)
        run("ceph-authtool", "--create-keyring", KEYRING)
        for name, rights in USERS.items():
            if name != "osd.0":
                run("ceph-authtool", KEYRING, "--gen-key", "--name", name, *rights)
        run("ceph-mon", "--mkfs", "--id", "a", "--keyring", KEYRING)
        self.monitor = start("ceph-mon", "--foreground", "--id", "a")
        self.admin = rados.Rados("admin", conffile=str(CONF))
        self.admin.connect()
        osd = str(uuid.uuid4())
        self.ask("osd new", uuid=osd)
        run("ceph-authtool", KEYRING, "--gen-key", "--name", "osd.0", *USERS["osd.0"])
        run("ceph", "auth", "add", "osd.0", "--in-file", KEYRING)
        # Ceph refuses this key, since it is made only after the monitor has read the others.
        run("ceph-authtool", KEYRING, "--gen-key", "--name", "client.stranger")
        run("ceph-osd", "--mkfs", "--id", "0", "--osd-uuid", osd)
        self.osd = start("ceph-osd", "--foreground", "--id", "0", cwd="/")  # Debian finds its classes from there.
        start("ceph-mgr", "--foreground", "--id", "a", "--mgr-module-path", FOLDER / "no-modules")
        wait_until(lambda: self.ask("osd stat")["num_up_osds"] and self.ask("mgr stat")["available"])

    def ask(self, prefix, **arguments):
        status, answer, why = self.admin.mon_command(json.dumps({"prefix": prefix, "format": "json", **arguments}), b"")
        assert status == 0, why
        return json.loads(answer or "{}")


cluster = cache(Cluster)


class Rig:
    rados, rbd = rados, rbd
    sleep, wait_until = staticmethod(time.sleep), staticmethod(wait_until)

    def __init__(self):
        self._cluster, self._clients = cluster(), []
        for name in ("own", "public"):
            self._cluster.ask("osd pool create", pool=name, pg_num=1)
        self._cluster.admin.wait_for_latest_osdmap()
        for name in ("own", "public"):
            with self._cluster.admin.open_ioctx(name) as pool:
                rbd.RBD().list(pool)  # It returns once the pool serves.

    def close(self):
        for name in ("own", "public"):
            self._cluster.admin.delete_pool(name)

    def connect(self, user):
        client = rados.Rados(user, conffile=str(CONF), conf=PATIENCE)
        client.connect()
        self._clients.append(client)
        return client

    def set_quota(self, size, full):
        """Return once the pool is `full`, or is not, and every client knows."""

        def is_full():
            pools = self._cluster.ask("osd pool ls", detail="detail")
            return any("full_quota" in pool["flags_names"] for pool in pools if pool["pool_name"] == "own")

        self._cluster.ask("osd pool set-quota", pool="own", field="max_bytes", val=str(size))
        wait_until(lambda: is_full() == full)
        for client in self._clients:
            client.wait_for_latest_osdmap()
        time.sleep(1)  # for the OSD

    @contextmanager
    def down(self):
        daemons = (self._cluster.monitor, self._cluster.osd)
        for daemon in daemons:
            daemon.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            for daemon in daemons:
                daemon.send_signal(signal.SIGCONT)

    def kill_in_rollback(self, name, snapshot):
        """Kill a client as soon as its rollback has changed the image's first byte."""
        with self.connect("tenant").open_ioctx("own") as pool, rbd.Image(pool, name, read_only=True) as image:
            before, client = image.read(0, 1), start(sys.executable, "-c", ROLL_BACK, name, snapshot)
            while image.read(0, 1) == before:
                assert client.poll() is None
            stop(client)
