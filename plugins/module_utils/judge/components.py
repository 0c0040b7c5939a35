"""Says in words what an event measured, and whether that can be believed."""

import uuid
from contextlib import suppress
from dataclasses import dataclass

from ..errors import printable
from . import device_path
from .eventlog import Event
from .reader import BadEvidence, Reader

EFI = 0x80000000
# The specification's name for each type, and what such an event measures.
TYPES = {
    0x0: ("EV_PREBOOT_CERT", "certificate"),
    0x1: ("EV_POST_CODE", "firmware code"),
    0x3: ("EV_NO_ACTION", "note"),
    0x4: ("EV_SEPARATOR", "separator"),
    0x5: ("EV_ACTION", "action"),
    0x6: ("EV_EVENT_TAG", "tagged data"),
    0x7: ("EV_S_CRTM_CONTENTS", "first firmware code"),
    0x8: ("EV_S_CRTM_VERSION", "firmware version"),
    0x9: ("EV_CPU_MICROCODE", "CPU microcode"),
    0xA: ("EV_PLATFORM_CONFIG_FLAGS", "BIOS settings"),
    0xB: ("EV_TABLE_OF_DEVICES", "table of devices"),
    0xC: ("EV_COMPACT_HASH", "vendor's data"),
    0xD: ("EV_IPL", "boot loader's data"),
    0xE: ("EV_IPL_PARTITION_DATA", "partition table"),
    0xF: ("EV_NONHOST_CODE", "management processor's code"),
    0x10: ("EV_NONHOST_CONFIG", "management processor's settings"),
    0x11: ("EV_NONHOST_INFO", "management processor's state"),
    0x12: ("EV_OMIT_BOOT_DEVICE_EVENTS", "notice that boot attempts are not logged"),
    0x13: ("EV_POST_CODE2", "firmware code"),
    EFI + 0x1: ("EV_EFI_VARIABLE_DRIVER_CONFIG", "UEFI variable"),
    EFI + 0x2: ("EV_EFI_VARIABLE_BOOT", "UEFI variable"),
    EFI + 0x3: ("EV_EFI_BOOT_SERVICES_APPLICATION", "boot application"),
    EFI + 0x4: ("EV_EFI_BOOT_SERVICES_DRIVER", "driver"),
    EFI + 0x5: ("EV_EFI_RUNTIME_SERVICES_DRIVER", "runtime driver"),
    EFI + 0x6: ("EV_EFI_GPT_EVENT", "partition table"),
    EFI + 0x7: ("EV_EFI_ACTION", "action"),
    EFI + 0x8: ("EV_EFI_PLATFORM_FIRMWARE_BLOB", "firmware volume"),
    EFI + 0x9: ("EV_EFI_HANDOFF_TABLES", "hardware tables (SMBIOS or ACPI)"),
    EFI + 0xA: ("EV_EFI_PLATFORM_FIRMWARE_BLOB2", "firmware volume"),
    EFI + 0xB: ("EV_EFI_HANDOFF_TABLES2", "hardware tables (SMBIOS or ACPI)"),
    EFI + 0xC: ("EV_EFI_VARIABLE_BOOT2", "UEFI variable"),
    EFI + 0xD: ("EV_EFI_GPT_EVENT2", "partition table"),
    EFI + 0x10: ("EV_EFI_HCRTM_EVENT", "first firmware code, as hardware measured it"),
    EFI + 0xE0: ("EV_EFI_VARIABLE_AUTHORITY", "UEFI variable"),
    EFI + 0xE1: ("EV_EFI_SPDM_FIRMWARE_BLOB", "device's firmware"),
    EFI + 0xE2: ("EV_EFI_SPDM_FIRMWARE_CONFIG", "device's settings"),
    EFI + 0xE3: ("EV_EFI_SPDM_DEVICE_POLICY", "UEFI variable"),
    EFI + 0xE4: ("EV_EFI_SPDM_DEVICE_AUTHORITY", "UEFI variable"),
}
APPLICATION, IMAGES = EFI + 0x3, (EFI + 0x3, EFI + 0x4, EFI + 0x5)
TABLES, BOOT_VARIABLES = (EFI + 0x9, EFI + 0xB), (EFI + 0x2, EFI + 0xC)
BLOBS, NAMED_BLOBS = (0x1, 0x7, EFI + 0x8), (0x13, EFI + 0xA)
SEPARATORS = {bytes(4): "separator", b"\xff" * 4: "separator", b"\1\0\0\0": "separator that reports a firmware error"}
VARIABLES = {
    "SecureBoot": "whether Secure Boot is on",
    "PK": "Secure Boot's platform key",
    "KEK": "Secure Boot's key exchange keys",
    "db": "Secure Boot's allowed signers",
    "dbx": "Secure Boot's forbidden signatures",
    "BootOrder": "the boot order",
}
MAX_WORDS = 170


@dataclass(frozen=True)
class Description:
    text: str
    verified: bool = False  # the event's digest covers all that the text rests on

    def __str__(self) -> str:
        return self.and_then("")

    def and_then(self, words: str) -> str:
        return self.text + words + ("" if self.verified else " (no digest covers that name)")


def type_name(event: Event) -> str:
    return TYPES[event.type][0] if event.type in TYPES else f"{event.type:#010x}"


def describe(event: Event) -> Description:
    """No digest covers a type, so a verified description rests on the form of the data alone."""
    kind = TYPES[event.type][1] if event.type in TYPES else f"event of type {event.type:#x}"
    if event.covered:
        if event.data in SEPARATORS:
            return Description(SEPARATORS[event.data], True)
        if text := _text(event.data):
            return Description(f'text "{text}", logged as {kind}', True)
        with suppress(BadEvidence):
            return Description(_variable(event.data, whole=True), True)
    with suppress(BadEvidence):
        kind = _claimed(event, kind)
    return Description(printable(kind, MAX_WORDS))


def _claimed(event: Event, kind: str) -> str:
    reader = Reader(event.data, "an event", "little")
    if event.type in IMAGES:
        return _image(event, kind)
    if kind == "UEFI variable":
        return _variable(event.data, whole=False)
    if text := _text(event.data):
        return f'{kind} "{text}"'
    if event.type in NAMED_BLOBS:
        return f'{kind} "{_text(reader.sized(1))}"'
    if event.type in BLOBS and len(event.data) == 16:
        return f"{kind} at {reader.number(8):#x}"
    return kind


def _text(data: bytes) -> str:
    """The start of the data, if all of it is plain text in ASCII or UTF-16."""
    for encoding in ("ascii", "utf-16-le"):
        text = data.decode(encoding, "replace").rstrip("\0\n")
        if text.isascii() and text.isprintable():
            return text[:80].replace('"', "'") + "..." * (len(text) > 80)
    return ""


def _variable(data: bytes, whole: bool) -> str:
    reader = Reader(data, "a variable", "little")
    reader.take(16)  # its vendor
    letters, size = reader.number(8), reader.number(8)
    name = _text(reader.take(2 * letters))
    if not name or (whole and size != len(data) - reader.position):
        raise BadEvidence("it is not a variable")
    meaning = "a boot entry" if name.startswith("Boot0") else VARIABLES.get(name)
    return f'UEFI variable "{name}"' + (f", {meaning}" if meaning else "")


def _image(event: Event, kind: str) -> str:
    nodes = device_path.of_image(event.data)
    device = device_path.pci_device(nodes)
    files = "".join(_text(data) for key, data in nodes if key == device_path.FILE)
    if device and not files and (event.type != APPLICATION or device_path.ROM_RANGE in dict(nodes)):
        return f"option ROM of the device at {device}"
    for key, data in nodes:
        if key == device_path.FIRMWARE_FILE and len(data) == 16:
            return f"{kind} {uuid.UUID(bytes_le=data)} in the board's flash"
        if key == device_path.URL and (url := _text(data)):
            return f'{kind} "{url}"'
    return kind + (f' "{files}"' if files else "") + (f" from the device at {device}" if device else "")
