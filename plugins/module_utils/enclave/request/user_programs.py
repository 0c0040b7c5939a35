"""The programs that cloud-init would run from user data. A watched member must be allowed each, or be refused now."""

import base64
import email
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from ...errors import BoltedError, printable
from .user_data import WHAT, config

SCRIPT, CONFIG = "text/x-shellscript", "text/cloud-config"
# What a part is, by how it starts. As in cloud-init, the longest that fits counts.
STARTS = {
    "#cloud-config-archive": "text/cloud-config-archive",
    "#cloud-config-jsonp": "text/cloud-config-jsonp",
    "#cloud-boothook": "text/cloud-boothook",
    "#cloud-config": CONFIG,
    "#part-handler": "text/part-handler",
    "## template:": "text/jinja2",
    "#include": "text/x-include-url",
    "#!": SCRIPT,
}
UNTYPED = ("text/plain", "text/x-not-multipart", SCRIPT)
SCRIPTS = (SCRIPT, *(f"{SCRIPT}-per-{when}" for when in ("boot", "instance", "once")))
INSTALLERS = {"chef": "omnibus", "puppet": "aio"}  # with that install_type, each downloads a script
MAX_FILE = 16 << 20


def _refusal(why: str) -> BoltedError:
    return BoltedError(f"{why}, so a watched member would be revoked: give {WHAT} as a script that starts with #!")


def _parts(data: bytes) -> Iterator[tuple[str, bytes]]:
    if b"mime-version:" not in data[:4096].lower():
        yield "text/x-not-multipart", data
        return
    try:
        for part in email.message_from_string(data.decode()).walk():
            if isinstance(payload := part.get_payload(decode=True), bytes):
                yield part.get_content_type(), payload
    except RecursionError:
        raise BoltedError(f"the parts of {WHAT} are nested too deeply") from None


def find(text: str) -> list[bytes]:
    found = []
    for kind, data in _parts(text.encode(errors="replace")):
        if kind in UNTYPED:
            start = data.lstrip()[:32].decode(errors="replace").lower()
            kind = next((one for prefix, one in STARTS.items() if start.startswith(prefix)), kind)
        if kind in SCRIPTS:
            is_from_windows = data.partition(b"\n")[0].endswith(b"\r")
            found.append(data.replace(b"\r\n", b"\n") if is_from_windows else data)
        elif kind == CONFIG:
            found += _of_config(config(data.decode(errors="replace")))
        elif kind not in UNTYPED:
            raise _refusal(f"what cloud-init runs for user data of the kind {printable(kind, 60)} is not known")
    return found


def _of_config(keys: Mapping[str, Any]) -> list[bytes]:
    installers = [
        key
        for key, way in INSTALLERS.items()
        if isinstance(keys.get(key), Mapping) and keys[key].get("install_type") == way
    ]
    if generated := [*sorted(keys.keys() & {"bootcmd", "runcmd"}), *installers]:
        raise _refusal(f"cloud-init turns {generated[0]} into a script that no allowlist has")
    entries = keys.get("write_files")
    return [_written(one) for one in entries if _is_program(one)] if isinstance(entries, list) else []


def _is_program(entry: object) -> bool:
    mode = entry.get("permissions") if isinstance(entry, Mapping) else None
    try:
        return bool((mode if isinstance(mode, int) else int(str(mode), 8)) & 0o111)
    except ValueError:
        return False


def _written(entry: Mapping[str, Any]) -> bytes:
    """Return the contents of a file that write_files makes executable."""
    if entry.get("source") or entry.get("append"):
        raise _refusal("a program in write_files has source or append, and its contents are not known")
    content, encoding = entry.get("content", ""), str(entry.get("encoding") or "").lower()
    data = content if isinstance(content, bytes) else str(content).encode(errors="replace")
    try:
        data = base64.b64decode(data) if "64" in encoding else data
        if encoding.strip().startswith("gz"):
            unpacker = zlib.decompressobj(wbits=31)
            data = unpacker.decompress(data, MAX_FILE)
            if not unpacker.eof:
                raise ValueError
    except (ValueError, zlib.error):
        raise BoltedError(
            f"a program in write_files is not valid {printable(encoding, 20)}, or is over 16 MiB"
        ) from None
    return data
