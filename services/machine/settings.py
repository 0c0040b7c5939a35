"""Makes a clone of the image into one project's gateway, and follows later changes with no reboot."""

import hashlib
import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

APPLIED = "var/lib/bolted-machine/applied.json"  # on the root disk, so a new system has none
KEYRING, KEYS = "/etc/bolted/ceph.keyring", "root/.ssh/authorized_keys"
NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-days", "3650"]

Run = Callable[..., object]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def read(data: bytes) -> tuple[str, dict[str, Any]]:
    digest, _, body = data.rstrip(b"\0").partition(b"\n")
    if hashlib.sha256(body).hexdigest().encode() != digest:
        raise SystemExit("the settings on this machine's third disk are damaged: run site_deploy")
    return digest.decode(), json.loads(body)


def _write(path: Path, text: str, mode: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    new = path.with_name(f".{path.name}.new")
    with open(os.open(new, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "w") as file:
        file.write(text)
    new.replace(path)


def _let_in(path: Path, wanted: list[str], retired: list[str]) -> None:
    """Keys that the tenant has added stay."""
    lines = path.read_text(errors="replace").splitlines() if path.exists() else []
    others = [line for line in lines if not any(key in line for key in (*wanted, *retired))]
    _write(path, "".join(f"{line}\n" for line in (*others, *(f"{key} bolted-controller" for key in wanted))), 0o600)


def _certify(folder: Path, run: Run) -> None:
    """Keylime's certificates never leave the gateway."""
    folder.mkdir(parents=True, exist_ok=True)
    signed = ["-CA", folder / "ca.pem", "-CAkey", folder / "ca.key"]
    for name, subject, signer, extensions in (
        ("ca", "Bolted Keylime", [], ["basicConstraints=critical,CA:TRUE,pathlen:0", "keyUsage=critical,keyCertSign"]),
        ("server", "server", signed, ["subjectAltName=IP:127.0.0.1", "extendedKeyUsage=serverAuth"]),
        ("client", "client", signed, ["subjectAltName=DNS:warden", "extendedKeyUsage=clientAuth"]),
    ):
        extensions += ["basicConstraints=CA:FALSE", "keyUsage=digitalSignature"] * bool(signer)
        added = [word for one in extensions for word in ("-addext", one)]
        written = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem", "-subj", f"/CN={subject}"]
        run("openssl", "req", "-x509", *NEW_KEY, *written, *signer, *added)
    run("chown", "keylime", folder / "server.key")


def applied(root: Path) -> dict[str, Any]:
    return dict(json.loads((root / APPLIED).read_bytes())) if (root / APPLIED).exists() else {"digest": "", "files": {}}


def _takes_key(root: Path, user: str, keyring: str, run: Run) -> bool:
    _write(tried := root / "run/bolted-ceph.keyring", keyring, 0o600)
    try:
        run("python3", "/etc/bolted/try_ceph_key.py", user, tried)
    except subprocess.CalledProcessError:
        return False
    finally:
        tried.unlink()
    return True


def apply(data: bytes, root: Path, run: Run = run) -> None:
    """What was applied is noted last, so a run that is cut short is made again."""
    (digest, new), old = read(data), applied(root)
    if digest == old["digest"]:
        return
    _let_in(root / KEYS, new["login_keys"], new["retired_keys"])
    files, before = new["files"], old["files"]
    is_other_key = before.get(KEYRING, files[KEYRING]) != files[KEYRING]
    if is_refused := is_other_key and not _takes_key(root, new["ceph_user"], files[KEYRING]["text"], run):
        digest, files[KEYRING] = "", before[KEYRING]
    changed = [path for path, one in files.items() if before.get(path) != one]
    for path in changed:
        _write(root / path.lstrip("/"), files[path]["text"], files[path]["mode"])
    if not before:
        _certify(root / "etc/bolted/keylime", run)
    if any(path.startswith("/etc/systemd/system/") for path in changed):
        run("systemctl", "--quiet", "enable", *(unit for unit in new["units"] if unit.startswith("bolted-")))
    if due := [unit for unit, reads in new["units"].items() if any(path.startswith(tuple(reads)) for path in changed)]:
        run("systemctl", "--no-block", "restart", *due)
    os.sync()
    _write(root / APPLIED, json.dumps({"digest": digest, "files": files}), 0o600)
    run("sync", root / APPLIED)
    if is_refused:
        raise SystemExit("Ceph refuses the project's new key, so the gateway keeps its old one: have setup.sh run")
