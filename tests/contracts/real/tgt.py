"""Debian's tgtd and tgtadm, on the real Ceph."""

import subprocess
from pathlib import Path

from .initiator import Session
from .programs import start, stop, wait_until


class Rig:
    def __init__(self, ceph):
        Path("/run/tgtd").mkdir(exist_ok=True)
        self._start()

    def _start(self):
        self._daemon = start("tgtd", "--foreground", "--iscsi", "portal=127.0.0.1:3260")
        wait_until(lambda: self.tgtadm(["--mode", "target", "--op", "show"])[0] == 0)

    def close(self):
        stop(self._daemon)

    def restart(self):
        stop(self._daemon)
        self._start()

    def tgtadm(self, arguments):
        done = subprocess.run(["timeout", "4", "tgtadm", *arguments], capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    def login(self, target, address, user=None, secret=None, initiator_name="iqn.2026-12.test:node"):
        return Session(target, address, user, secret, initiator_name)
