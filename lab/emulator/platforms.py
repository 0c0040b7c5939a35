"""What only the scenario `platforms` needs, which takes long to compile: a roomy OVMF, and the flash image."""

from . import caches, controller, ovmf
from .paths import CACHE

FIRMWARE = CACHE / "platforms"
BUILD = {
    "firmware_build_output": str(FIRMWARE),
    "firmware_build_cache": str(caches.BUILD),
    "firmware_build_flash_drivers": "virtio_net,ahci",
}


def fill() -> None:
    print("Compiling OVMF and a kernel, unless they are cached")
    ovmf.roomy()
    controller.playbook(None, "firmware_build", **BUILD)
