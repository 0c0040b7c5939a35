"""The program `ssh`, as the controller runs it on members, in place of the module `subprocess`."""

import base64
import io
import json
import os
import re
import shlex
import subprocess
import tarfile
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace

from cryptography.hazmat.primitives import serialization

from support.node import sha256

from .system import FILES

FAILED = 255


@lru_cache(maxsize=256)
def _public(private_key):
    key = serialization.load_ssh_private_key(private_key.encode(), None).public_key()
    return key.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()


def _options(config, host):
    block = next(one for one in Path(config).read_text().split("Host ")[1:] if one.split()[0] == host)
    pairs = [
        (name, value.strip('"')) for name, value in (line.split(maxsplit=1) for line in block.splitlines()[1:] if line)
    ]
    return dict(pairs) | {"IdentityFile": [value for name, value in pairs if name == "IdentityFile"]}


class Ssh:
    """`reach(proxy_command, address)` gives the system at an address, or None. `edge` is called around each command."""

    PIPE, DEVNULL, STDOUT = subprocess.PIPE, subprocess.DEVNULL, subprocess.STDOUT
    TimeoutExpired = subprocess.TimeoutExpired

    def __init__(self, reach, edge=lambda what: None):
        self._reach, self._edge = reach, edge

    def _log_in(self, arguments):
        """Return the system that took the login, or else None and what ssh says."""
        *flags, host, _ = arguments
        options = _options(flags[flags.index("-F") + 1], host)
        proxy = next(one.partition("=")[2] for one in flags if one.startswith("ProxyCommand="))
        system = self._reach(proxy, options["HostName"])
        if not (system and system.serves_ssh):
            return None, "Connection closed by UNKNOWN port 65535"
        known = Path(options["UserKnownHostsFile"]).read_text().splitlines()
        if f"{options['HostKeyAlias']} {_public(system.member['host_key'])}" not in known:
            return None, "Host key verification failed."
        for key in map(Path, options["IdentityFile"]):
            is_private = not os.stat(key).st_mode & 0o077  # ssh ignores a key that others can read
            if is_private and _public(key.read_text()) in system.held["authorized_keys"]:
                return system, ""
        return None, "Permission denied (publickey)."

    def run(self, arguments, input=b"", stdin=None, timeout=None, stdout=None, stderr=None, **_):
        self._edge(f"ask ssh {arguments[-2]} {arguments[-1][:40]}")
        system, complaint = self._log_in(arguments)
        command, given = arguments[-1], stdin.read() if stdin else input
        if system and "bolted-guest" in command:
            status, output, complaint = system.guests.carry_out(command.split()[-1], given)
        else:
            status, output = _carry_out(system, command, given) if system else (FAILED, "")
        for file, text in ((stdout, output), (stderr, complaint)):
            if text and hasattr(file, "write"):
                file.write(text.encode())
        self._edge(f"hear ssh {arguments[-2]}")
        if status is None:
            raise subprocess.TimeoutExpired(arguments, timeout)
        return subprocess.CompletedProcess(arguments, status)

    def Popen(self, arguments, **_):
        self._edge(f"ask ssh {arguments[-2]} {arguments[-1][:40]}")
        system, _ = self._log_in(arguments)
        return Freezer(system) if "fsfreeze" in arguments[-1] else Shell(system)

    @staticmethod
    def select(readers, *_):
        """Every fake program has answered by the time that it is asked."""
        return readers, [], []


def _carry_out(system, command, stdin):
    """Return a command's status and output. The status is None if it is still waiting for the disk at the end."""
    if command == "sync":
        return 0 if system.write() else None, ""
    if "podman" in command or "bolted-container" in command:
        return system.containers.carry_out(command, stdin)
    if "poweroff" in command:
        system.shut_down()
        return 0, "ordered\n"
    if "authorized_keys" in command:
        with tarfile.open(fileobj=io.BytesIO(stdin)) as archive:
            _install(system, {one.name: archive.extractfile(one).read() for one in archive})
    elif "volumes.json" in command:
        system.wanted_volumes = json.loads(stdin)
    elif command == "sh":
        return _mount(system, stdin.decode()), ""
    elif command != "true":
        raise NotImplementedError(f"the simulated member has no command {command!r}")
    return 0, ""


def _install(system, files):
    def within(folder):
        return {name.partition("/")[2]: data for name, data in files.items() if name.startswith(folder)}

    users = {name: data.decode().splitlines() for name, data in within("authorized_keys/").items()}
    secrets = {name: base64.b64encode(data).decode() for name, data in within("secrets/").items()}
    system.held = {"authorized_keys": users.pop("root"), "users": users, "secrets": secrets}
    system.held["known_hosts"] = files["known_hosts"].decode()


def _mount(system, script):
    """Return the status of the script that replaces systemd's mount units."""
    words = shlex.split(script)
    units = {words[at + 3].removeprefix("$new/"): words[at + 1] for at, word in enumerate(words) if word == "%s"}
    gone = [text for name, text in system.units.items() if units.get(name) != text]
    paths = re.findall(r"Where=(.*)", "".join(gone))
    if any(path in system.busy or system.containers.uses(path) for path in paths):
        return 1
    system.units = units
    needed = {*re.findall(r"What=/run/bolted/volumes/(.*)", "".join(units.values()))}
    return int("systemctl start" in script and not needed <= system.volumes.keys())


class Program:
    """What `Popen` gives. With no system, the login has failed and the program has ended."""

    def __init__(self, system):
        self._system, self._lines = system, []
        self.returncode = 0 if system else FAILED
        self.stdin = SimpleNamespace(write=self._take, flush=lambda: None, close=self.kill)
        self.stdout = SimpleNamespace(readline=lambda limit=None: self._lines.pop(0) if self._lines else b"")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def _take(self, data):
        pass

    def kill(self):
        pass


class Freezer(Program):
    """The script that holds a member's filesystems still until its input ends."""

    def __init__(self, system):
        super().__init__(system)
        if system and system.write():
            system.frozen = True
            self._lines.append(b"frozen\n")

    def kill(self):
        if self._system:
            self._system.frozen = False


class Shell(Program):
    """A shell that is asked about the member's kernel. It prints each answer in base64, between two marks."""

    def _take(self, data):
        if self._system:
            mark, command = re.match(r"echo; printf (\w+); \{ (.*) && printf", data.decode()).groups()
            output = self._output(shlex.split(command))
            printed = b"" if output is None else output + mark.encode()
            self._lines += [b"\n", mark.encode() + base64.b64encode(printed) + b"\n"]

    @staticmethod
    def _output(words):
        path = words[-1]
        if words[0] == "ls":
            names = {one.removeprefix(path).partition("/")[0] for one in FILES if one.startswith(path)}
            return "".join(f"{name}\n" for name in sorted(names)).encode() or None
        if path not in FILES:
            return None
        return f"{sha256(FILES[path]).hex()}  {path}\n".encode() if "sha256sum" in words else FILES[path]
