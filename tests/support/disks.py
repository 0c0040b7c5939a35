"""Small disk images, made by the real tools, whose files only look like a system's."""

import os
import stat

from ansible_collections.bolted.metal.plugins.module_utils import files

MIB = 1 << 20
RELEASE = "6.12.0"
MODULES = f"/usr/lib/modules/{RELEASE}"
DEPENDENCIES = (
    "kernel/ext4.ko: kernel/jbd2.ko.gz\nkernel/jbd2.ko.gz:\nkernel/xfs.ko.xz: kernel/libcrc32c.ko.zst\n"
    "kernel/libcrc32c.ko.zst:\nkernel/crc32c_generic.ko:\nkernel/iscsi_tcp.ko:\nkernel/igb.ko:\nkernel/nvme.ko:\n"
)


def kernel(text=b""):
    return (bytes(0x202) + b"HdrS").ljust(0x236, b"\0") + b"\1\0" + text


def elf(machine):
    return b"\x7fELF\2\1".ljust(18, b"\0") + machine.to_bytes(2, "little")


def system():
    """Paths, each with a file's bytes, or a link's target as text."""
    paths = [line.partition(":")[0] for line in DEPENDENCIES.splitlines()]
    return {
        "/etc/fstab": b"",
        "/lib": "usr/lib",
        "/sbin": "usr/sbin",
        "/usr/sbin/init": "/lib/systemd/systemd",
        "/usr/lib/systemd/systemd": elf(62),
        "/usr/sbin/sshd": b"sshd",
        f"/boot/vmlinuz-{RELEASE}": kernel(),
        f"{MODULES}/modules.dep": DEPENDENCIES.encode(),
        f"{MODULES}/modules.builtin": b"kernel/sd_mod.ko\n",
        f"{MODULES}/modules.alias": b"alias pci:1 igb\nalias pci:2 nvme\nalias crypto-crc32c crc32c_generic\n",
        **{f"{MODULES}/{path}": f"code of {path}".encode() for path in paths},
    }


def tree(root, entries):
    root.mkdir()
    for name, data in entries.items():
        (path := root / name[1:]).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(data, str):
            path.symlink_to(data)
        elif data is not None:
            path.write_bytes(data)
    return root


def blank(path, mebibytes, table):
    path.touch()
    os.truncate(path, mebibytes * MIB)
    files.run("sfdisk", path, stdin=table.encode())
    return path


def _prototype(folder):
    for path in sorted(folder.iterdir()):
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode):
            yield from (f"{path.name} d--755 0 0", *_prototype(path), "$")
        elif stat.S_ISLNK(mode):
            yield f"{path.name} l--777 0 0 {path.readlink()}"
        else:
            yield f"{path.name} ---644 0 0 {path}"


def put(image, start, mebibytes, kind, entries, *options):
    """Make a filesystem. XFS needs 300 MiB."""
    root = tree(image.with_name(f"tree-{start}"), entries)
    if kind != "xfs":
        files.run("mke2fs", "-t", kind, "-d", root, "-E", f"offset={start * MIB}", *options, image, f"{mebibytes}M")
        return
    prototype, made = root.with_suffix(".proto"), root.with_suffix(".xfs")
    prototype.write_text("\n".join(["none", "0 0", "d--755 0 0", *_prototype(root), "$", ""]))
    files.run("mkfs.xfs", "-p", prototype, "-d", f"file,name={made},size={mebibytes}m", *options)
    place(made, image, start)


def place(filesystem, image, start):
    files.run("dd", f"if={filesystem}", f"of={image}", "bs=1M", f"seek={start}", "conv=sparse,notrunc")


def simple(folder, entries, kind="ext4", label="gpt"):
    """One partition, 1 MiB from either end."""
    size = 300 if kind == "xfs" else 8
    image = blank(folder / "disk", size + 2, f"label: {label}\nstart=1MiB,size={size}MiB\n")
    put(image, 1, size, kind, entries)
    return image


def mounted(image, script):
    """Run a script as a member would: in the root of simple()'s disk, with "$2" naming the image."""
    (point := image.with_name("mounted")).mkdir(exist_ok=True)
    whole = f'mount -o loop,offset={MIB} "$2" "$1"; (cd "$1"; {script}); umount "$1"'
    return files.run("unshare", "--mount", "--propagation=private", "sh", "-ec", whole, "sh", point, image)
