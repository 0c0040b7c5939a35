"""Running programs in the sandbox, and waiting for them."""

import subprocess
import time

from .sandbox import ROOT, WORK

if not WORK.is_dir():
    raise RuntimeError("the real parts run only in their sandbox: see tests/contracts/real/sandbox.py")

# What goes before a command that is to run in the Debian root. It is empty if the suite itself runs there.
DEBIAN = ["chroot", str(ROOT)] if ROOT.exists() else []


def run(*command, stdin=None):
    done = subprocess.run([str(word) for word in command], input=stdin, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, f"{command} failed: {done.stderr}"
    return done.stdout


def start(*command, **options):
    """Start a daemon. What it prints is shown with a test that fails."""
    return subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL, **options)


def stop(process):
    process.kill()
    process.wait()


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"{condition} did not come true in {seconds} s"
        time.sleep(0.02)


def listens(port, protocol="tcp"):
    return bool(run("ss", "--no-header", "--listening", f"--{protocol}", f"sport = :{port}"))
