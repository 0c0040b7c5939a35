"""Has a real kernel make volumes, checks that they read back, and keeps the small ones as captures.xz.

    PYTHONPATH=collections:tests python -m volume.capture BUILD_CACHE STATIC_BUSYBOX EMPTY_FOLDER

It boots one QEMU guest with the firmware's pinned kernel and tools, which runs the commands of firmware/early/stack.go.
The folder gets sparse files of up to 3 TiB, and about 3 GiB of data.
"""

import lzma
import os
import random
import subprocess
import sys
from pathlib import Path
from unittest import mock

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.build import debian
from ansible_collections.bolted.metal.plugins.module_utils.image import cpio, drivers
from ansible_collections.bolted.metal.plugins.module_utils.volume import header, integrity, journal, written

from . import captures
from .captures import IMAGE, KEY, MIB, PAGE

DISK = 20 << 30
SOURCE = random.Random(0).randbytes(48 * MIB)
# The name, size and thin block of each volume. They are vdc, vdd and vde.
VOLUMES = {"small": (256 << 30, 128), "real": (256 << 30, 128), "large": (3 << 40, 384)}

PRELUDE = """#!/bin/busybox sh
set -e
/bin/busybox mkdir -p /proc /sys /dev /run
/bin/busybox --install -s /bin
export PATH=/usr/sbin:/bin DM_DISABLE_UDEV=1
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
for name in $(cat /modules); do modprobe $name || true; done
M=/dev/mapper/bolted-
crypt() { action=$1; shift; cryptsetup $action --disable-locks --header /header --volume-key-file /key "$@"; }
map() { dmsetup create bolted-$1 --table "$2" $3; }
format() {
  head -c 2097152 /dev/zero > /header
  crypt luksFormat --batch-mode --type=luks2 --offset=4096 --luks2-keyslots-size=1m --sector-size=4096 \\
    --cipher=aes-xts-plain64 --key-size=512 --integrity=hmac-sha256 --integrity-no-wipe --key-file /key \\
    --pbkdf=pbkdf2 --pbkdf-force-iterations=1000 $1
  dd if=/header of=$1 bs=1M conv=fsync status=none
}
shrink_journal() {
  dd if=/dev/zero of=$1 bs=4096 seek=512 count=1 conv=fsync status=none
  map once "0 8 integrity $1 4096 32 J 4 journal_sectors:$2 block_size:4096 fix_padding fix_hmac"
  dmsetup remove --retry bolted-once
}
open() {
  crypt open $1 bolted-volume
  data=$(( ($(blockdev --getsz ${M}volume) - 2097152) / $2 * $2 ))
  [ -z "$4" ] || dd if=/dev/zero of=${M}volume bs=4096 count=1 conv=fsync status=none
  map records "0 2097152 linear ${M}volume 0"
  map data "0 $data linear ${M}volume 2097152"
  map pool "0 $data thin-pool ${M}records ${M}data $2 0 2 ignore_discard error_if_no_space"
  [ -z "$4" ] || dmsetup message bolted-pool 0 "create_thin 0"
  map disk "0 $3 thin ${M}pool 0 ${M}image"
}
close() { for name in disk pool data records volume volume_dif; do
  [ ! -e $M$name ] || dmsetup remove --retry bolted-$name; done; }
put() { dd if=$1 of=${M}disk bs=$4 skip=$2 seek=$3 count=1 iflag=skip_bytes oflag=seek_bytes,direct conv=fsync \\
  status=none; }
capture() { echo "CAPTURE $1"; read -r _; }
hash=$(veritysetup format --no-superblock --hash=sha256 --salt=- /dev/vda /tree | awk '/^Root hash/ {print $3}')
losetup /dev/loop0 /tree
blocks=$(( $(blockdev --getsz /dev/vda) / 8 ))
map image "0 $((blocks * 8)) verity 1 /dev/vda /dev/loop0 4096 4096 $blocks 0 sha256 $hash -" --readonly
"""


class Plan:
    """The guest's script, and what each capture must hold."""

    def __init__(self):
        self.script, self.data, self.writes, self.expected = [PRELUDE], {}, [], {}

    def start(self, volume, sections=None):
        self.volume, self.writes = volume, []
        self.device = "/dev/vd" + "cde"[list(VOLUMES).index(volume)]
        self.script.append(f"format {self.device}")
        if sections:
            self.script.append(f"shrink_journal {self.device} {sections * journal.SECTION // 512}")
        self.open("new")

    def open(self, new=""):
        self.script.append(f"open {self.device} {VOLUMES[self.volume][1]} {DISK // 512} {new}")

    def close(self):
        self.script.append("close")

    def put(self, offset, data):
        name = f"data/{files.sha256(data)}"
        self.data[name] = data
        self.script.append(f"put /{name} 0 {offset} {len(data)}")
        self.writes.append((offset, data))

    def copy(self, offset, start, size):
        self.script.append(f"put /dev/vdb {start} {offset} {size}")
        self.writes.append((offset, memoryview(SOURCE)[start : start + size]))

    def capture(self, name):
        self.script.append(f"capture {self.volume}.{name}")
        self.expected[f"{self.volume}.{name}"] = list(self.writes)


def plan():
    steps, pick = Plan(), random.Random(1)
    steps.start("small", captures.SECTIONS)
    steps.capture("new")
    for count, write in enumerate(captures.WRITES, 1):
        steps.put(*write)
        steps.capture(count)
    steps.close()
    steps.capture("closed")

    steps.start("large")
    steps.copy(PAGE, 0, 20 * MIB)
    steps.copy(DISK - PAGE, MIB, PAGE)
    steps.capture("running")
    steps.close()

    steps.start("real")
    steps.copy(len(IMAGE) - 3 * PAGE, 0, 4 * MIB)
    steps.capture("young")
    for _ in range(20):
        steps.copy(pick.randrange(DISK // PAGE - 1024) * PAGE, pick.randrange(40) * MIB, 2 * MIB)
    steps.capture("grown")
    steps.close()
    steps.capture("closed")
    steps.open()
    for start in range(8):
        steps.copy(2 * MIB, start * MIB, 4 * MIB)
    steps.copy(0, 9 * MIB, PAGE)
    steps.capture("killed")
    return steps


def initramfs(cache, busybox, steps):
    pins = files.read_document(Path(__file__).parents[2] / "firmware/inputs.json")
    boot, early = (debian.unpack(pins[part], cache, None) for part in ("boot", "early"))
    (modules,) = (boot / "usr/lib/modules").iterdir()
    wanted = ("virtio_pci", "virtio_blk", "loop", "crc32c_generic", *drivers.FASTER, *drivers.VOLUME)
    found = drivers.select(lambda path: (modules / path).read_bytes(), modules.name, drivers.VOLUME, wanted)
    tools = [early / "usr/sbin" / name for name in ("cryptsetup", "dmsetup", "veritysetup")]
    libraries = [path for path in (early / "usr/lib/x86_64-linux-gnu").glob("*.so*") if path.is_file()]
    links = {str(path.relative_to(early)): path.resolve().name for path in libraries if path.is_symlink()}
    found |= {str(path.relative_to(early)): path.read_bytes() for path in tools + libraries if not path.is_symlink()}
    found |= {"bin/busybox": busybox.read_bytes(), "key": KEY, "modules": " ".join(wanted).encode()}
    found |= {"init": "\n".join(steps.script).encode(), **steps.data}
    links["lib64"] = "usr/lib/x86_64-linux-gnu"
    return boot / f"boot/vmlinuz-{modules.name}", cpio.archive(found, links, {"dev/console": (5, 1)})


def run_guest(kernel, folder, names):
    """The guest waits while each capture is copied, and is killed before the last."""
    (folder / "image").write_bytes(IMAGE)
    (folder / "source").write_bytes(SOURCE)
    for name, (size, _) in VOLUMES.items():
        (folder / name).touch()
        os.truncate(folder / name, size)
    command = [
        "qemu-system-x86_64", "-accel", "tcg", "-machine", "q35", "-m", "768", "-nodefaults", "-no-reboot",
        "-cpu", "qemu64,+aes,+pclmulqdq,+ssse3,+sse4.1,+sse4.2,+rdrand", "-display", "none", "-serial", "stdio",
        "-kernel", kernel, "-initrd", "initrd", "-append", "console=ttyS0 quiet panic=-1 norandmaps",
        *(word for name in ("image", "source", *VOLUMES) for word in ("-drive", f"file={name},format=raw,if=virtio")),
    ]  # fmt: skip
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as guest:
        try:
            for line in guest.stdout:
                print(text := line.decode(errors="replace").strip(), flush=True)
                if text.startswith("CAPTURE "):
                    name = text.split()[1]
                    if name == names[-1]:
                        guest.kill()
                        guest.wait()
                    files.run("cp", "--sparse=always", folder / name.partition(".")[0], folder / name)
                    if name == names[-1]:
                        return
                    guest.stdin.write(b"\n")
        finally:
            guest.kill()
    sys.exit("the guest stopped early")


def check(path, writes):
    """Seal a capture as the firmware would have, read it back, and return the pages that this took."""
    block, used, pages = VOLUMES[path.stem][1], set(), integrity.Integrity.pages

    def noting(self, numbers):
        for page in pages(self, numbers):
            used.add(page[0])
            yield page

    with path.open("r+b") as file, mock.patch.object(integrity.Integrity, "pages", noting):
        os.pwrite(file.fileno(), header.seal(KEY, file.read(header.SIZE)), header.SEAL_AT)
        read = mock.Mock(side_effect=lambda offset, length: os.pread(file.fileno(), length, offset))
        found = sorted(written(read, KEY, block))
    if found != captures.expected(writes, block):
        sys.exit(f"{path} does not read back")
    print(f"{path.name}: {len(found)} blocks in {read.call_count} reads")
    return used


def trim(path, used):
    """Ciphertext does not compress, so blank the key slot, and drop every version of each page that no capture uses."""
    with path.open("rb") as file:
        start = bytearray(file.read(captures.AREAS))
        start[8 * PAGE : header.SIZE] = bytes(header.SIZE - 8 * PAGE)
        start[header.SEAL_AT : header.SEAL_AT + 64] = header.seal(KEY, start)
        for section in range(captures.JOURNAL, captures.AREAS, journal.SECTION):
            for slot, at in enumerate(journal.ENTRIES, 1):
                if journal.ENTRY.unpack_from(start, section + at)[0] // 8 not in used:
                    journal.ENTRY.pack_into(start, section + at, journal.UNUSED << 32, b"", b"")
                    for piece in range(section + slot * PAGE, section + (slot + 1) * PAGE, 512):
                        start[piece : piece + 504] = bytes(504)
        kept = captures.Volume({})
        kept.write(0, start)
        for number in used:
            for offset, length in zip(captures.places(number), (PAGE, integrity.TAG), strict=True):
                kept.write(offset, os.pread(file.fileno(), length, offset))
    return kept.pages


def pack(folder, expected):
    used = {name: check(folder / name, writes) for name, writes in expected.items()}
    small = [name for name in used if name.startswith("small.")]
    needed, before, out = set().union(*(used[name] for name in small)), {}, bytearray(captures.FORMAT)
    for index, name in enumerate(small):
        pages = trim(folder / name, needed)
        for number, page in sorted(pages.items()):
            if page != before.get(number, bytes(PAGE)):
                out += captures.RECORD.pack(index, number, page)
        before = pages
    captures.PATH.write_bytes(lzma.compress(out, preset=9))


def main(cache, busybox, folder):
    steps = plan()
    kernel, archive = initramfs(cache, busybox, steps)
    (folder / "initrd").write_bytes(archive)
    run_guest(kernel, folder, list(steps.expected))
    pack(folder, steps.expected)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
