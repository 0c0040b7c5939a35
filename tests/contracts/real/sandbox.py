"""Runs one suite against the real parts: `python tests/contracts/real/sandbox.py test_ceph.py [PYTEST OPTION…]`.

The suite gets network, mount and process namespaces of its own, with no route out, and a Debian root that is thrown
away. That root has the packages of the lab's hosts, from the caches that `make lab` fills. No lab need be up.
"""

import fcntl
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).resolve().parents[3]
CACHE = CHECKOUT / ".lab/cache/debian"
INSTALLED = CACHE / "contracts"  # a layer over the hosts' root; it goes when that root is made anew
ROOT, WORK = Path("/run/debian"), Path("/run/contracts")
GATEWAY_PACKAGES = yaml.safe_load((CHECKOUT / "roles/gateway/vars/main.yml").read_bytes())["__gateway_packages"]
PACKAGES = " ".join(["ceph-mon", "ceph-mgr", "ceph-osd", "openvswitch-switch", *GATEWAY_PACKAGES])
# These import Ceph's bindings, which only Debian's own Python has.
ON_DEBIANS_PYTHON = {"test_ceph.py", "test_tgt.py"}
UNSHARE = ["unshare", "--net", "--mount", "--propagation=private", "--pid", "--fork", "--kill-child", "--mount-proc"]


def run(*command, **options):
    subprocess.run([str(word) for word in command], check=True, **options)


def bind(source, path, *options):
    target = ROOT / Path(path).relative_to("/")
    target.mkdir(parents=True, exist_ok=True)
    run("mount", "--bind", *options, source, target)


def mount_root(layers, changes):
    for folder in (ROOT, changes / "upper", changes / "work"):
        folder.mkdir(parents=True, exist_ok=True)
    folders = f"lowerdir={':'.join(map(str, layers))},upperdir={changes}/upper,workdir={changes}/work"
    run("mount", "-t", "overlay", "contracts", ROOT, "-o", folders)
    for path in ("/dev", "/proc", "/sys", WORK):
        bind(path, path)


def install():
    recipe = INSTALLED / "recipe"
    if recipe.exists() and recipe.read_text() == PACKAGES:
        return
    shutil.rmtree(INSTALLED, ignore_errors=True)
    mount_root([CACHE / "root"], INSTALLED)
    bind(CACHE / "mirror", "/srv/mirror", "--read-only")
    (ROOT / "etc/apt/sources.list").write_text("deb [trusted=yes] file:/srv/mirror ./\n")
    script = f"apt-get -qq update && apt-get -qq install --no-install-recommends {PACKAGES} > /dev/null"
    run("chroot", ROOT, "env", "DEBIAN_FRONTEND=noninteractive", "sh", "-c", script)
    run("umount", "--recursive", ROOT)
    recipe.write_text(PACKAGES)


def inside(suite, *options):
    """This is process 1, so every daemon that a rig starts ends with it."""
    run("mount", "-t", "tmpfs", "contracts", "/run")
    WORK.mkdir()
    run("ip", "link", "set", "lo", "up")
    with (CACHE / "recipe").open() as lock:  # Suites may run side by side.
        fcntl.flock(lock, fcntl.LOCK_EX)
        install()
    mount_root([INSTALLED / "upper", CACHE / "root"], Path("/run/changes"))
    bind(CHECKOUT, CHECKOUT, "--read-only")
    python = [sys.executable]
    if suite in ON_DEBIANS_PYTHON:
        # Debian's packages come first, and pytest is found after them.
        bind(sysconfig.get_path("purelib"), "/opt/tools", "--read-only")
        (ROOT / "usr/lib/python3/dist-packages/tools.pth").write_text("/opt/tools\n")
        python = ["chroot", ROOT, "env", f"--chdir={CHECKOUT}", "/usr/bin/python3"]
    # Nothing else of the caller's is passed on: Molecule's settings for Ansible would override the switch's own.
    settings = {"PATH": os.environ["PATH"], "HOME": str(WORK), "LANG": "C.UTF-8"}
    settings |= {"CONTRACTS": "real", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    pytest = ["-m", "pytest", "--tb=short", f"--basetemp={WORK}/tests", f"tests/contracts/{suite}", *options]
    return subprocess.run([*python, *pytest], cwd=CHECKOUT, env=settings).returncode


if __name__ == "__main__":
    if os.getpid() == 1 and sys.argv[1] == "--inside":
        sys.exit(inside(*sys.argv[2:]))
    if not (CACHE / "recipe").exists():
        sys.exit("The lab's caches are empty: run 'make lab' once.")
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin:/sbin"
    os.execvp("unshare", [*UNSHARE, sys.executable, "-P", __file__, "--inside", *sys.argv[1:]])
