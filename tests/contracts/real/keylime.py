"""Keylime's registrar and verifier with a gateway's settings, on a small disk of their own."""

import os
import shutil
import signal
import zipfile
from contextlib import contextmanager, suppress

from warden.host import LIVE_SPOOL, SPOOL
from warden.keylime import PORTS, Keylime
from warden.watch.spool import Spool

from .programs import DEBIAN, listens, run, start, wait_until
from .sandbox import CACHE, CHECKOUT, ROOT

DISK, TLS = ROOT / "var/lib/keylime", ROOT / "etc/bolted/keylime"
NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]


def _certify():
    TLS.mkdir(parents=True)
    files = ["-keyout", TLS / "ca.key", "-out", TLS / "ca.pem"]
    run("openssl", "req", "-x509", *NEW_KEY, "-subj", "/CN=ca", *files, "-addext", "keyUsage=keyCertSign")
    for name in ("server", "client"):
        files = ["-keyout", TLS / f"{name}.key", "-out", TLS / f"{name}.pem"]
        issuer = ["-CA", TLS / "ca.pem", "-CAkey", TLS / "ca.key"]
        uses = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", f"extendedKeyUsage={name}Auth"]
        uses += ["-addext", "basicConstraints=CA:false"]
        run("openssl", "req", *NEW_KEY, "-subj", f"/CN={name}", *files, *issuer, *uses)


class Servers:
    def __init__(self):
        (wheel,) = CACHE.glob("mirror/wheels/keylime-*.whl")
        zipfile.ZipFile(wheel).extractall(ROOT / "opt/keylime")
        shutil.copytree(CHECKOUT / "roles/gateway/files/keylime", ROOT / "etc/keylime")
        _certify()
        DISK.mkdir()
        run("mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "keylime", DISK)
        for name in ("lists", "pulses", "verdicts"):
            (DISK / "spool" / name).mkdir(parents=True)
        (ROOT / SPOOL.relative_to("/")).symlink_to("keylime/spool")
        (ROOT / LIVE_SPOOL.relative_to("/")).symlink_to("../var/lib/keylime/spool")
        self.spool, self.request, self._daemons = Spool(DISK / "spool", DISK / "spool"), Keylime(TLS).agents, {}
        for server in PORTS:
            self._start(server)

    def _start(self, server):
        settings = {
            "PYTHONPATH": f"/opt/keylime:{CHECKOUT}/services:{CHECKOUT}/collections",
            "KEYLIME_VERIFIER_DATABASE_URL": "sqlite",
        }
        command = [*DEBIAN, "/usr/bin/python3", "-m", f"keylime.cmd.{server}"]
        self._daemons[server] = start(*command, env=os.environ | settings, start_new_session=True)
        wait_until(lambda: listens(PORTS[server]), 120)
        self.request(server, "GET", "")

    def restart_verifier(self):
        os.killpg(self._daemons["verifier"].pid, signal.SIGKILL)
        self._daemons["verifier"].wait()
        wait_until(lambda: not listens(PORTS["verifier"]))
        self._start("verifier")

    def forget_everything(self):
        for agent_id in self.request("registrar", "GET", "")[1]["uuids"]:
            self.request("registrar", "DELETE", agent_id)
        for (agent_id,) in self.request("verifier", "GET", "")[1]["uuids"]:
            self.request("verifier", "PUT", f"{agent_id}/stop")
            self.request("verifier", "DELETE", agent_id)
        for path in DISK.glob("spool/*/*"):
            path.unlink()

    @contextmanager
    def full_disk(self):
        filler = DISK / "filler"
        with suppress(OSError):
            filler.write_bytes(bytes(16 << 20))
        try:
            yield
        finally:
            filler.unlink()
