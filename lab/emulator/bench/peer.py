"""Times Ironic's deploys and attested creates, of the same images on the same QEMU node."""

import tempfile
from pathlib import Path

from .. import controller, warm
from ..ironic import deploy, service
from ..localboot import LocalBoot
from ..paths import CACHE, IMAGE
from . import images
from .creates import LARGE
from .runs import ROUNDS, Runs
from .trial import Trial

NODE = "node1"


def _rounds(runs: Runs, ironic: service.Ironic, large: Path) -> None:
    boot, minimal = LocalBoot.of(IMAGE), deploy.stock(ironic, IMAGE)
    cold = {"": ("debian", minimal), ", 3 GB": (LARGE, deploy.stock(ironic, large))}
    for _ in range(ROUNDS):
        for suffix, (ours, theirs) in cold.items():
            with Trial([NODE], image=ours) as trial:
                runs.add_phases(f"attested beside Ironic{suffix}", trial.create())
            runs.add_phases(f"Ironic{suffix}", deploy.deploy(ironic, NODE, boot, theirs, fast_track=False))
    with warm.only([NODE]):
        for _ in range(ROUNDS):
            warm.await_ready([NODE])
            with Trial([NODE]) as trial:
                runs.add_phases("warm beside Ironic", trial.create())
                warm.withhold([NODE], "Ironic is next")  # or it would start to wait again once it is free
            runs.add_phases("Ironic's fast track", deploy.deploy(ironic, NODE, boot, minimal, fast_track=True))


def measure(runs: Runs) -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch, service.started(NODE) as ironic:
        images.enlarge(large := Path(scratch, "large.img"), size=4 << 30, data=3 * 10**9)
        controller.playbook("physics", "image_import", image_import_name=LARGE, image_import_file=str(large))
        try:
            _rounds(runs, ironic, large)
        finally:
            controller.playbook("physics", "image_delete", image_delete_name=LARGE)
