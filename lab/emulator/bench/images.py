"""Times creates from the lab's image and from one with ten times its size and data, and sees how much they read.

The two boot side by side, so that whatever else the machine does slows both, and they swap nodes at each round.
"""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.image import partitions, sparse

from .. import controller
from ..paths import CACHE, IMAGE
from ..processes import run
from .runs import ROUNDS, Runs
from .trial import Trial

NOISE = 32 << 20
IMAGES = {"image": "debian", "tenfold": "bench-tenfold"}
NODES = ["node1", "node2"]


def _data(image: Path) -> int:
    return image.stat().st_blocks * 512


def enlarge(image: Path, size: int, data: int) -> None:
    """Write the lab's image on a disk of this size, with files of noise until it holds this much."""
    root, filesystem, noise = partitions.read(IMAGE)[-1], image.with_name("root"), image.with_name("noise")
    sparse.copy_out(IMAGE, 0, root.start * 512, image)
    os.truncate(image, size)
    files.run("sfdisk", "--quiet", "-N", str(root.number), image, stdin=b",+\n")
    sparse.copy_out(IMAGE, root.start * 512, root.sectors * 512, filesystem)
    files.run("resize2fs", "-f", filesystem, f"{partitions.read(image)[-1].sectors}s")
    noise.write_bytes(os.urandom(NOISE))
    script = "".join(f"write noise noise{number}\n" for number in range(-((_data(IMAGE) - data) // NOISE)))
    files.run("debugfs", "-w", "-f", "-", filesystem, stdin=script.encode(), cwd=noise.parent)
    sparse.copy_in(image, root.start * 512, filesystem)
    filesystem.unlink()


def _boot(runs: Runs, trial: Trial) -> None:
    runs.add_phases(trial.name, trial.create())
    stat = run(*trial.ssh(), "systemctl is-system-running --wait >&-; cat /sys/block/sda/stat")
    runs.add(f"{trial.name} read", int(stat.split()[2]) * 512)


def one_round(runs: Runs, nodes: list[str]) -> None:
    small, big = (
        Trial([node], name=name, image=IMAGES[name], profile="open") for name, node in zip(IMAGES, nodes, strict=True)
    )
    with small, big, ThreadPoolExecutor() as pool:
        list(pool.map(lambda trial: _boot(runs, trial), (small, big)))


def measure(runs: Runs) -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        enlarge(large := Path(scratch, "image"), 10 * IMAGE.stat().st_size, 10 * _data(IMAGE))
        runs.add("image data", _data(IMAGE))
        runs.add("tenfold data", _data(large))
        controller.playbook(
            "physics", "image_import", image_import_name=IMAGES["tenfold"], image_import_file=str(large)
        )
    for number in range(ROUNDS):
        one_round(runs, NODES[::-1] if number % 2 else NODES)
    controller.playbook("physics", "image_delete", image_delete_name=IMAGES["tenfold"])
