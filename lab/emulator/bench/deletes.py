"""Times the gateway's deletion of an unwritten disk, by its size."""

import time

from .. import controller
from .runs import ROUNDS, Runs

SIZES = {"1G": 1 << 30, "10T": 10 << 40}
DISK = "disk.bench.00000000"


def measure(runs: Runs) -> None:
    with controller.site("physics") as site:
        for _ in range(ROUNDS):
            for name, size in SIZES.items():
                site.warden.disk_ensure(disk=DISK, image="debian", size=size)
                began = time.monotonic()
                site.warden.disk_delete(disk=DISK)
                runs.add(f"delete {name}", time.monotonic() - began)
