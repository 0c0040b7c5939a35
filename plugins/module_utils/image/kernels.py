"""Chooses a system's kernel, and takes it out with the modules that the early userspace needs."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from ..errors import BoltedError
from . import cpio, drivers, menus
from .system_tree import Tree

RELEASE = re.compile(r"\w[\w.+~-]{0,63}", re.ASCII)
PLAIN_PATH = re.compile(r"[\w./+~-]+", re.ASCII)
MAX_KERNELS = 100
MAX_MODULE_BYTES = 512 << 20
BUSES = {"virtio_pci", "mlx4_core"}  # among the NICs' modules, but no interface comes of them alone


@dataclass(frozen=True)
class Kernel:
    path: str
    release: str
    modules: str  # the directory


def _few(names: list[str], where: str) -> list[str]:
    if len(names) > MAX_KERNELS:
        raise BoltedError(f"{where} has more than {MAX_KERNELS} entries: remove old kernels")
    return names


def _menu(tree: Tree, boot: list[str]) -> menus.Menu:
    def text(path: str) -> str:
        return tree.read(path).decode(errors="replace")

    folder = "/boot/loader/entries"
    names = _few(tree.list(folder), folder) if "loader" in boot else []
    entries = menus.entries(
        {name: text(f"{folder}/{name}") for name in names if name.endswith(".conf") and PLAIN_PATH.fullmatch(name)}
    )
    for grub in ("grub", "grub2"):
        if grub in boot and "grub.cfg" in tree.list(f"/boot/{grub}"):
            script = text(f"/boot/{grub}/grub.cfg")
            try:
                environment = text(f"/boot/{grub}/grubenv") if "saved_entry" in script else ""
            except BoltedError:  # it can be a link to the EFI system partition
                environment = ""
            if (menu := menus.grub(script, environment, entries)).default:
                return menu
    settings = entries and "loader.conf" in tree.list("/boot/loader")
    return menus.loader(text("/boot/loader/loader.conf") if settings else "", entries)


def _release(item: menus.Item) -> str:
    name = PurePosixPath(item.linux).name
    return name.removeprefix("vmlinuz-") if name.startswith("vmlinuz-") else item.version


def _elsewhere(tree: Tree, release: str, modules: str, menu: menus.Menu) -> str | None:
    """A kernel that is not /boot/vmlinuz-RELEASE: where its entry says, or beside its modules."""
    named = [item.linux.lstrip("/").removeprefix("boot/") for item in menu.items if _release(item) == release]
    for path in [*(PurePosixPath("/boot", one) for one in named[:1]), PurePosixPath(modules, release, "vmlinuz")]:
        if PLAIN_PATH.fullmatch(str(path)) and path.name in tree.list(str(path.parent)):
            return str(path)
    return None


def choose(tree: Tree) -> Kernel | None:
    """The boot loader's default, or the newest if the menu has not heard of that one and no default is pinned."""
    modules = "/usr/lib/modules"
    names = tree.list(modules) or tree.list(modules := "/lib/modules")
    releases, boot = _few([name for name in names if RELEASE.fullmatch(name)], modules), tree.list("/boot")
    paths = {release: f"/boot/vmlinuz-{release}" for release in releases if f"vmlinuz-{release}" in boot}
    menu = menus.Menu([], None, False) if len(releases) == len(paths) <= 1 else _menu(tree, boot)
    offered = set(map(_release, menu.items))
    for release in releases if not paths else offered.intersection(releases) - paths.keys():
        if path := _elsewhere(tree, release, modules, menu):
            paths[release] = path
    if not paths:
        return None
    release = max(paths, key=menus.version)
    if menu.default and _release(menu.default) in paths and (menu.pinned or release in offered):
        release = _release(menu.default)
    return Kernel(paths[release], release, f"{modules}/{release}")


def extract(tree: Tree, kernel: Kernel, filesystems: Collection[str]) -> tuple[list[str], dict[str, bytes]]:
    """What encryption would need and the kernel lacks, and the boot files. more_modules goes on top of modules."""
    image, release, total = tree.read(kernel.path), kernel.release, 0
    if image[0x202:0x206] != b"HdrS" or not int.from_bytes(image[0x236:0x237]) & 1:  # XLF_KERNEL_64
        raise BoltedError(f"{kernel.path} is not an x86-64 Linux kernel: nodes boot no other architecture")

    @cache
    def read(path: str) -> bytes:
        nonlocal total
        if not PLAIN_PATH.fullmatch(path):
            raise BoltedError(f"kernel {release} names a file {path[:80]!a}, which no kernel package would")
        data = tree.read(f"{kernel.modules}/{path}")
        if (total := total + len(data)) > MAX_MODULE_BYTES:
            raise BoltedError(f"kernel {release} needs over {MAX_MODULE_BYTES >> 20} MiB of modules: strip them")
        return data

    available = drivers.available(read)
    if not available & (set(drivers.NICS) - BUSES):
        raise BoltedError(
            f"kernel {release} has no driver for a NIC that a member can boot from, such as ixgbe, mlx5_core or "
            "virtio_net: install the distribution's full kernel"
        )
    required, protections = (*drivers.ISCSI, *sorted(filesystems)), (*drivers.VOLUME, *drivers.IPSEC)
    usual, faster = (*drivers.CHECKSUMS, *drivers.LINKS), (*drivers.FASTER, drivers.IPSEC_BATCHES)
    modules = drivers.select(read, release, required, usual)
    every = drivers.select(read, release, required, (*usual, *protections, *faster, *drivers.DISKS))
    more = {path: data for path, data in every.items() if modules.get(path) != data}
    boot_files = {"kernel": image, "modules": cpio.archive(modules), "more_modules": cpio.archive(more)}
    return sorted(set(protections) - available), boot_files
