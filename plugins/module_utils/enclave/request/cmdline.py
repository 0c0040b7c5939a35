"""A member's kernel command line: Bolted's arguments, which the tenant's cannot undo, and the tenant's."""

import re

from ... import values
from ...errors import BoltedError

MAX_LENGTH = 1024
# Trust rule 6: nothing that a previous tenant could have left on the machine configures this one's system.
OURS = (
    "efi=noruntime systemd.import_credentials=no systemd.gpt_auto=no systemd.ssh_auto=no systemd.getty_auto=no "
    "ima_template=ima-ng ima_hash=sha256"
)
NO_CLOUD_INIT = "cloud-init=disabled"
SCREEN, SERIAL = "console=tty0", "console=ttyS0,115200"
# No console, no serial port that a program could open, and no SysRq key.
SILENT = "console=null 8250.nr_uarts=0 sysctl.kernel.sysrq=0"
# These would start something else than the early userspace, open a shell, or choose what IMA and cloud-init read.
RESERVED = "-- rdinit init systemd.debug_shell ima_policy ima_template_fmt initcall_blacklist ds cc: cloud-config-url"
EARLY_CONSOLES = "earlycon earlyprintk netconsole sysrq_always_enabled"


def _key(argument: str) -> str:
    """The kernel takes a hyphen for an underscore, and drops quotes."""
    return argument.replace('"', "").partition("=")[0].replace("-", "_")


def text(value: object, what: str) -> str:
    """Make a command line from one line of text, or from a list of arguments."""
    line = " ".join(word for item in values.items(value) for word in str(item).split())
    if len(line) > MAX_LENGTH or not re.fullmatch(r"[ -~]*", line) or line.count('"') % 2:
        raise BoltedError(f"{what} must be up to {MAX_LENGTH} ASCII characters, with its quotes in pairs")
    return line


def parse(value: object, what: str, sealed: bool) -> str:
    line = text(value, what)
    reserved = {
        _key(one) for one in f"{OURS} {NO_CLOUD_INIT} {RESERVED} {sealed * f'{SILENT} {EARLY_CONSOLES}'}".split()
    }
    for argument in line.split():
        if _key(argument) in reserved:
            raise BoltedError(f"{what} has {argument[:80]}, which would undo one of Bolted's protections: leave it out")
    return line


def build(sealed: bool, user_data: bool, *more: str) -> str:
    # The kernel uses only the first serial port that it is given.
    serial = "" if any(word.startswith("console=ttyS") for one in more for word in one.split()) else SERIAL
    parts = [*([SILENT] if sealed else [SCREEN, serial]), "quiet", OURS, "" if user_data else NO_CLOUD_INIT, *more]
    return " ".join(filter(None, parts))
