"""Builds LinuxBoot and the early userspace from the pinned inputs in firmware/."""

import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import check_mode, files
from ..errors import BoltedError
from ..image import cpio, drivers
from . import debian, efi, inputs, kernel, measurements, sbom
from .golang import Go
from .sandbox import Sandbox
from .tools import IPSEC, LIBRARIES, LOADER, Tools

# init_on_free finishes the scrub that scrub.asm begins. Without init_ima, PCR 10 is left to the tenant's kernel.
# mem_encrypt does nothing unless the BIOS allows AMD SME.
CMDLINE = "console=tty0 console=ttyS0,115200 quiet init_on_free=1 initcall_blacklist=init_ima mem_encrypt=on"
# The trimmed kernel has no IMA, and its drivers are built in, so their options go here.
FLASH_CMDLINE = "console=tty0 console=ttyS0,115200 quiet init_on_free=1 mem_encrypt=on ccp.psp_init_on_probe=0"
STUB = "usr/lib/systemd/boot/efi/linuxx64.efi.stub"

IPSEC_PLUGINS = (
    "random",
    "nonce",
    "openssl",
    "pem",
    "pkcs1",
    "pkcs8",
    "pubkey",
    "kernel-netlink",
    "socket-default",
    "vici",
)
EARLY_PROGRAMS = (
    *(f"usr/sbin/{name}" for name in ("iscsid", "iscsiadm", "sfdisk", "cryptsetup", "dmsetup", "mke2fs", "e2fsck")),
    f"{IPSEC}/charon",
    *(f"{IPSEC}/plugins/libstrongswan-{name}.so" for name in IPSEC_PLUGINS),
    f"{LIBRARIES}/libgcc_s.so.1",  # the C library loads it to end a thread
)
OUTPUTS = ("linuxboot.efi", "early.cpio.gz")
REPORTS = ("measurements.json", "sbom.cdx.json")
SIGNED = "linuxboot.signed.efi"
FLASH, FLASH_REPORT, FLASH_PINS = "linuxboot-flash.efi", "measurements-flash.json", "flash/inputs.json"


def toolchain(source: Path, cache: Path, mirror: str | None = None) -> Path:
    """Return the pinned Go compiler."""
    root = debian.unpack(files.read_document(source / "inputs.json")["go"], cache, mirror)
    return next(root.glob("usr/lib/go-*/bin/go"))


def build(
    source: Path,
    output: Path,
    cache: Path,
    mirror: str | None,
    say: Callable[[str], None],
    *,
    reuse: bool = True,
    saved: Path | None = None,
    save_to: Path | None = None,
    flash_drivers: Sequence[str] = (),
) -> bool:
    """Write the images, their reports and firmware.json, and say whether anything changed.

    Without `reuse`, only downloads come from the cache, and they are checked again. With `saved`, nothing does.
    With `flash_drivers`, there is also a trimmed image that has just those, for a board's flash.
    """
    if saved and save_to:
        raise BoltedError("a build either saves its inputs or reads saved ones: choose one")
    pins, ours = files.read_document(source / "inputs.json"), inputs.sources(source)
    options = kernel.options(ours["firmware/flash/kernel.config"], flash_drivers) if flash_drivers else []
    if options:
        pins |= {group: one for group, one in files.read_document(source / FLASH_PINS).items() if group != "edk2"}
    recipe = files.sha256(json.dumps([inputs.digests(ours), sorted(set(flash_drivers))]).encode())
    if saved:
        inputs.check(saved, ours, pins)
    if save_to:
        inputs.check_target(save_to, ours)
    reuse = reuse and not saved
    current = reuse and _is_built(output, recipe)
    if current and not save_to:
        return drop_stale_signature(output, say)
    if check_mode.skips(f"save the firmware's inputs to {save_to}" if current else f"build the firmware in {output}"):
        return True

    (cache / "packages").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache, prefix="work-") as scratch:
        work, changed = Path(scratch), False
        store = cache if reuse else work
        inputs.stage(ours, work)
        (work / "packages").symlink_to((saved or cache) / "packages")
        say("Unpacking the saved inputs" if saved else "Fetching the pinned Debian packages and Go modules")
        roots = {group: debian.unpack(pins[group], store, mirror) for group in pins}
        go = Go(toolchain(source, store, mirror), work / "firmware", store)
        archives = saved / "modules" if saved else go.download(cache / "modules")
        go.extract(archives)
        if save_to:
            say(f"Saving the inputs to {save_to}")
            changed = inputs.save(save_to, ours, pins, cache)
            go.copy(archives, save_to / "modules")
        if current:
            return drop_stale_signature(output, say) or changed
        say("Compiling the agent and the early userspace")
        go.build(work / "bin")
        say("Assembling the images")
        tools = Tools(roots["tools"], roots["early"])
        init = (work / "bin/linuxboot").read_bytes()
        scrub = tools.nasm(work.absolute() / "firmware/scrub/scrub.asm")
        stub = efi.run_first((roots["boot"] / STUB).read_bytes(), ".scrub", scrub)
        image, trimmed = _linuxboot(stub, init, roots["boot"], _nic_firmware(roots["nics"]), tools, store), b""
        if options:
            say("Compiling the trimmed kernel, which takes some minutes the first time")
            small = kernel.build(roots["linux"], roots["sandbox"], options, store)
            trimmed = _for_flash(
                stub, init, small, _nic_firmware(roots["nics"], flash_drivers), Sandbox(roots["sandbox"], work)
            )
        programs = {"init": (work / "bin/early").read_bytes(), **tools.with_libraries(EARLY_PROGRAMS)}
        # With no console, Go's runtime opens /dev/null before anything is mounted.
        contained = programs | _nic_firmware(roots["nics"], folder="lib/spare-firmware")
        early = tools.gzip(cpio.pack(contained, {"lib64/ld-linux-x86-64.so.2": f"/{LOADER}"}, {"dev/null": (1, 3)}))
        made_from = {
            "sources": inputs.digests(ours),
            "debian": {name: _package(store, pin) for group in pins.values() for name, pin in group.items()},
            "go": go.version(),
            "go_modules": go.modules(),
        }
        contents = {
            "linuxboot.efi": [*pins["boot"], *pins["nics"], "stdlib", *go.linked(work / "bin/linuxboot")],
            "early.cpio.gz": [*pins["early"], *pins["nics"], "stdlib", *go.linked(work / "bin/early")],
        }
        if trimmed:
            blobs = [package for name, (package, *_) in drivers.NIC_FIRMWARE.items() if name in flash_drivers]
            contents[FLASH] = [*pins["linux"], *blobs, "systemd-boot-efi", "stdlib", *go.linked(work / "bin/linuxboot")]

    outputs = dict(zip(OUTPUTS, (image, early), strict=True)) | ({FLASH: trimmed} if trimmed else {})
    manifest: dict[str, Any] = {
        "recipe": recipe,
        "files": {name: files.describe(data) for name, data in outputs.items()},
        "linuxboot": _expected(image) | ({"flash": _expected(trimmed)} if trimmed else {}),
        "early": sorted(set(map(files.sha256, contained.values()))),
        "inputs": made_from | {"flash_drivers": sorted(set(flash_drivers))},
    }
    documents = dict(zip(REPORTS, (measurements.predict(image), sbom.document(manifest, contents)), strict=True))
    documents |= {FLASH_REPORT: measurements.predict(trimmed)} if trimmed else {}
    reports = {name: (json.dumps(one, indent=1) + "\n").encode() for name, one in documents.items()}
    manifest["reports"] = {name: files.describe(data) for name, data in reports.items()}
    written = [files.write(output / name, data, 0o644) for name, data in (outputs | reports).items()]
    for name in () if trimmed else (FLASH, FLASH_REPORT):
        (output / name).unlink(missing_ok=True)
    written.append(drop_stale_signature(output, say))
    return files.write_document(output / "firmware.json", manifest, 0o644) or any(written) or changed


def _expected(image: bytes) -> dict[str, Any]:
    parts = efi.sections(image)
    return {
        "applications": [efi.authenticode(image), efi.authenticode(parts[".linux"])],  # the stub loads the kernel
        "cmdline": parts[".cmdline"].decode(),
        "initrd": files.sha256(parts[".initrd"]),
    }


def drop_stale_signature(output: Path, say: Callable[[str], None]) -> bool:
    """A gateway serves the signed image if there is one, and every node that booted another would fail the gate."""
    signed = output / SIGNED
    if not signed.exists() or efi.same_program(signed.read_bytes(), (output / OUTPUTS[0]).read_bytes()):
        return False
    if check_mode.skips(f"remove {signed}, which is another image"):
        return True
    signed.unlink()
    say(f"Removed {signed}, which was another image. Nodes with Secure Boot need this one signed")
    return True


def _is_built(output: Path, recipe: str) -> bool:
    if not (output / "firmware.json").exists():
        return False
    old = files.read_document(output / "firmware.json")
    names = [name for name in (*OUTPUTS, *REPORTS, FLASH, FLASH_REPORT) if (output / name).exists()]
    found = {name: files.describe((output / name).read_bytes()) for name in names}
    return old.get("recipe") == recipe and found == {**old.get("files", {}), **old.get("reports", {})}


def _nic_firmware(root: Path, names: Sequence[str] = drivers.NICS, folder: str = "lib/firmware") -> dict[str, bytes]:
    return {
        f"{folder}/{file}": (root / "usr/lib/firmware" / file).read_bytes() for file in drivers.firmware_files(names)
    }


def _linuxboot(stub: bytes, init: bytes, boot: Path, blobs: Mapping[str, bytes], tools: Tools, cache: Path) -> bytes:
    vmlinuz = next(boot.glob("boot/vmlinuz-*"))
    directory = boot / "usr/lib/modules" / vmlinuz.name.removeprefix("vmlinuz-")
    indexes = cache / "indexes" / f"{boot.name}-{tools.root.name}"
    with files.locked(indexes.parent):
        if not (indexes / "modules.alias").exists():
            for name, data in tools.depmod(directory).items():
                files.write(indexes / name, data)

    def read(path: str) -> bytes:
        return ((indexes if (indexes / path).exists() else directory) / path).read_bytes()

    modules = drivers.select(read, directory.name, drivers.UPKEEP, (*drivers.DISKS, *drivers.MEMORY))
    initrd = tools.gzip(cpio.pack({"init": init, **modules, **blobs}))
    return _join(stub, CMDLINE, initrd, vmlinuz.read_bytes())


def _for_flash(stub: bytes, init: bytes, small: kernel.Kernel, blobs: Mapping[str, bytes], sandbox: Sandbox) -> bytes:
    archive = cpio.pack({"init": init, **small.indexes, **blobs})
    initrd = sandbox.run("xz", "--check=crc32", "--threads=1", "--x86", "--lzma2=preset=6", stdin=archive)
    return _join(stub, FLASH_CMDLINE, initrd, small.image)


def _join(stub: bytes, cmdline: str, initrd: bytes, linux: bytes) -> bytes:
    return efi.assemble(stub, {".cmdline": cmdline.encode(), ".initrd": initrd, ".linux": linux})


def _package(cache: Path, pin: Mapping[str, str]) -> dict[str, str]:
    fields = "--showformat=${Version} ${Architecture} ${source:Package}"
    said = files.run("dpkg-deb", "--show", fields, inputs.package(cache, pin)).decode().split()
    return {**dict(zip(("version", "architecture", "source"), said, strict=True)), **pin}
