"""A node's power supply. button.sh calls it with `set power 1`, `set power 0` or `cut`."""

import fcntl
import sys

from . import processes
from .paths import node_folder


def main(name: str, action: str, *words: str) -> None:
    folder = node_folder(name)
    pidfile, fault, on = folder / "power.pid", (folder / "fault").read_text(), folder / "claims-on"
    with (folder / "chassis.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if action == "cut":
            on.unlink(missing_ok=True)
            processes.kill(pidfile)
        elif words == ("power", "1"):
            on.touch()
            if fault not in ("dead", "stuck") and not processes.alive(pidfile):
                command = [
                    "unshare",
                    "--pid",
                    "--fork",
                    "--kill-child",
                    sys.executable,
                    "-S",
                    "-m",
                    "emulator.server",
                    name,
                ]
                processes.start(name, *command, pidfile=pidfile)
        elif words == ("power", "0"):
            on.unlink(missing_ok=True)
            if fault not in ("stuck", "jammed"):
                processes.kill(pidfile)


if __name__ == "__main__":
    main(*sys.argv[1:])
