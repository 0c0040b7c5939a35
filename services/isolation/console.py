"""Serial logs, read over IPMI from power-on to power-off. Each is kept for one lease, and outlasts a restart."""

import os
import select
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from .config import Bmc

KEEP = 64 << 10
# What a BMC sends this soon after a connection may be an earlier tenant's, out of its buffer.
STALE_SECONDS = 0.3
CONNECT_SECONDS = 3
RETRY_SECONDS = 10
BANNER = b"[SOL Session operational"
POWER_ON = b"\n-- power on --\n"  # by which a controller tells this boot from the last


class Console:
    def __init__(self, bmc: Bmc, path: Path) -> None:
        self._bmc, self._path, self._lock = bmc, path, threading.Lock()
        self._log = path.read_bytes()[-KEEP:] if bmc.console_port and path.exists() else b""
        self._stopped, self._reader = threading.Event(), threading.Thread()

    def read(self) -> str:
        return self._log.decode(errors="replace")

    def add(self, data: bytes) -> None:
        """On a full disk, the log goes on in memory."""
        if data and self._bmc.console_port:
            with self._lock, suppress(OSError):
                self._log = (self._log + data)[-KEEP:]
                self._path.parent.mkdir(0o700, exist_ok=True)
                with self._path.open("ab") as file:
                    if file.tell() > 2 * KEEP:
                        file.truncate(0)
                        data = self._log
                    file.write(data)

    def start(self) -> threading.Event:
        """Return what is set once the log is live, or has failed to be."""
        tried = threading.Event()
        if self._bmc.console_port and not self._reader.is_alive():
            self._stopped.clear()
            self._reader = threading.Thread(target=self._follow, args=(tried,), daemon=True)
            self._reader.start()
        else:
            tried.set()
        return tried

    def stop(self, forget: bool) -> None:
        self._stopped.set()
        if self._reader.is_alive():
            self._reader.join()
        if forget and self._bmc.console_port:
            self._log = b""
            self._path.unlink(missing_ok=True)

    def _ipmitool(self, action: str, terminal: int) -> subprocess.Popen[bytes]:
        bmc = self._bmc
        command = ["ipmitool", "-I", "lanplus", "-H", bmc.address, "-p", str(bmc.console_port)]
        command += ["-U", bmc.username, "-E"]
        command += ["-C", str(bmc.cipher_suite)] if bmc.cipher_suite else []
        environment = {"IPMI_PASSWORD": bmc.password.get_secret_value(), "PATH": os.defpath}
        return subprocess.Popen(
            [*command, "sol", action], stdin=terminal, stdout=terminal, stderr=subprocess.DEVNULL, env=environment
        )

    def _follow(self, tried: threading.Event) -> None:
        while True:
            # A BMC has one session, which a service that was killed still holds.
            for action in ("activate", "deactivate", "activate"):
                if not self._stopped.is_set():
                    self._session(action, tried)
            tried.set()
            if self._stopped.wait(RETRY_SECONDS):
                return

    def _session(self, action: str, tried: threading.Event) -> None:
        ours, theirs = os.openpty()
        with open(ours, "r+b", buffering=0) as terminal:
            try:
                tool = self._ipmitool(action, theirs)
            finally:
                os.close(theirs)
            live = None
            with suppress(OSError):  # the terminal closes when ipmitool ends
                while not self._stopped.is_set():
                    data = terminal.read(4096) if select.select([terminal], [], [], 0.1)[0] else b""
                    if live is None:
                        live = time.monotonic() + STALE_SECONDS if BANNER in data else None
                    elif time.monotonic() > live:
                        self.add(data)
                        tried.set()
                if live:
                    terminal.write(b"~.")  # ipmitool's escape, which ends the session on the BMC too
                    with suppress(subprocess.TimeoutExpired):
                        tool.wait(1)
            tool.kill()
            tool.wait()
