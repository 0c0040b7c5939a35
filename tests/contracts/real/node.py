"""A light node, which is the real agent on swtpm and then sshd, with the real Keylime and the real `ssh`."""

import json
import os
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

from emulator.caches import LIGHT_NODE
from emulator.paths import BASE, FIRMWARE

from ..boots import MEMBER_ADDRESS, WATCH_PORT
from . import gateway, keylime
from .programs import run, start, stop, wait_until

IN_NODE = ["nsenter", f"--net=/run/netns/{gateway.NAMESPACE}"]


@cache
def install():
    return gateway.serve(), keylime.Servers()


class Rig:
    subprocess = subprocess
    proxy_command = "bash -c 'exec 3<>/dev/tcp/%h/%p && { cat <&0 >&3 & cat <&3; }'"
    ask, sleep, wait_until = staticmethod(gateway.exchange), staticmethod(time.sleep), staticmethod(wait_until)

    def __init__(self, folder):
        self.files, self._keylime = install()
        self.spool, self.keylime = self._keylime.spool, self._keylime.request
        self.restart_verifier, self.full_disk = self._keylime.restart_verifier, self._keylime.full_disk
        self._folder, self._tpm, self._node = folder, None, None

    def close(self):
        self.power_off()
        self._keylime.forget_everything()
        self.files.clear()

    def power_on(self):
        system = Path(tempfile.mkdtemp(dir="/run"))
        for name in ("upper", "work", "root"):
            (system / name).mkdir()
        channel = ["--flags", "not-need-init,startup-clear", "--server", f"type=unixio,path={system}/tpm"]
        self._tpm = start("swtpm", "socket", "--tpm2", "--tpmstate", f"dir={self._folder}", *channel)
        wait_until((system / "tpm").exists)
        run(*IN_NODE, "ip", "address", "flush", "dev", "eth0")
        self._node = start(
            *IN_NODE, "unshare", "--mount", "--uts", "--pid", "--fork", "--kill-child", LIGHT_NODE,
            f"-tpm={system}/tpm", f"-firmware={FIRMWARE}/firmware.json", f"-base={BASE}", f"-system={system}",
        )  # fmt: skip

    def power_off(self):
        """Its addresses stay, so that a connection is refused at once."""
        if self._node:
            stop(self._node)
            stop(self._tpm)
            wait_until(lambda: not self._listening())

    def is_on(self):
        return self._node.poll() is None

    def _listening(self):
        return run(*IN_NODE, "ss", "--no-header", "--listening", "--tcp", "--numeric")

    def serves_ssh(self):
        return ":22 " in self._listening()

    def _file(self, path):
        (first,) = run("pgrep", "--parent", self._node.pid).split()
        return Path(f"/proc/{first}/root{path}")

    def _order(self, line):
        """lab/lightnode/ima.go lists what its kernel can be told."""
        self._file("/run/ima").write_bytes(os.fsencode(f"{line}\n"))

    def _measurements(self):
        lines = []
        while True:
            answer = self.ask(MEMBER_ADDRESS, WATCH_PORT, "GET", f"/bolted/v1/measurements?first={len(lines)}", None)
            page = json.loads(answer[1])["results"]
            lines += page["list"].splitlines()
            if not page["more"]:
                return lines

    def run_intruder(self):
        self._file("/tmp").mkdir(exist_ok=True)
        self._file("/tmp/intruder").write_text("an intruder")
        self._order("ran /tmp/intruder")
        wait_until(lambda: any("/tmp/intruder" in line for line in self._measurements()))
        time.sleep(0.2)  # The PCR is extended after the list.

    def run_allowed(self, path, times=1):
        """A file that is missing counts as empty."""
        for _ in range(times):
            self._order(f"ran {path}")

    def hang(self):
        """Return once the verifier's next request is stuck."""
        self._order("hang")
        time.sleep(2)
