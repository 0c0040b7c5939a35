"""Running programs, and knowing ours from a stranger that has the same process id."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from .paths import LOGS, LabError


def run(*command: object, stdin: str = "") -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise LabError(f"{' '.join(words)} failed: {done.stderr.strip()}")
    return done.stdout


def start(log: str, *command: object, pidfile: Path | None = None) -> subprocess.Popen[bytes]:
    """Start a daemon that logs to a file, and holds nothing of its caller's."""
    with (LOGS / f"{log}.log").open("ab") as file:
        words = [str(word) for word in command]
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True)
    if pidfile:
        pidfile.write_text(f"{process.pid} {_birth(process.pid)}")
    return process


def _birth(pid: int) -> str | None:
    """What tells a process from every other that has had its id, or None if it has ended."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if state == "Z" else fields[18] + "@" + Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def alive(pidfile: Path) -> int | None:
    pid, _, birth = (pidfile.read_text() if pidfile.exists() else "").partition(" ")
    return int(pid) if birth and _birth(int(pid)) == birth else None


def kill(pidfile: Path) -> None:
    if pid := alive(pidfile):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        wait_for(lambda: not alive(pidfile), f"process {pid} to end")


def wait_for(condition: Callable[[], object], what: str, seconds: float = 60, every: float = 0.2) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise LabError(f"gave up waiting for {what}: see {LOGS}")
        time.sleep(0.01 if deadline - time.monotonic() > seconds - 1 else every)


def together(*jobs: Callable[[], None]) -> None:
    with ThreadPoolExecutor() as pool:
        for job in [pool.submit(one) for one in jobs]:
            job.result()
