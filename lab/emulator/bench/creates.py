"""Times creates of each profile on one QEMU node, and the baselines on the same node."""

import tempfile
from pathlib import Path

from .. import controller
from ..localboot import LocalBoot
from ..paths import CACHE, IMAGE
from . import baselines, images
from .runs import ROUNDS, Runs
from .trial import Trial

NODES = ["node1"]
LARGE = "bench-large"


def one_round(runs: Runs, boot: LocalBoot, large: Path) -> None:
    with Trial(NODES, profile="open") as trial:
        runs.add_phases("open", trial.create())
        runs.add_phases("bare boot", baselines.bare_boot(trial))
        runs.add_phases("install", baselines.install(trial, boot, IMAGE))
        runs.add_phases("install, 3 GB", baselines.install(trial, boot, large))
    with Trial(NODES) as trial:
        runs.add_phases("attested", trial.create())
        runs.add("rerun", trial.play("create"))
    for name, image in (("sealed", "debian"), ("sealed, 3 GB", LARGE)):
        with Trial(NODES, "clinic", profile="sealed", require_memory_encryption=False, image=image) as trial:
            runs.add_phases(name, trial.create())


def measure(runs: Runs) -> None:
    controller.playbook("clinic", "node_accept", node_accept_nodes=NODES)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        images.enlarge(large := Path(scratch, "large.img"), size=4 << 30, data=3 * 10**9)
        controller.playbook("clinic", "image_import", image_import_name=LARGE, image_import_file=str(large))
        try:
            for image in (IMAGE, large):
                baselines.stock(image)
            boot = LocalBoot.of(IMAGE)
            for _ in range(ROUNDS):
                one_round(runs, boot, large)
        finally:
            Trial(NODES).on_gateway(f"rm -f {baselines.BOOT}/*.img")
            controller.playbook("clinic", "image_delete", image_delete_name=LARGE)
