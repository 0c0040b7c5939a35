"""A member's image that has podman and libvirt, and a container image with one small program."""

import hashlib
import io
import json
import tarfile
from pathlib import Path

from . import caches, controller
from .paths import CACHE

IMAGE, PROGRAM = CACHE / "workloads.img", CACHE / "greeter"
LOAD_KVM = "modprobe kvm_amd"  # which the lab's kernel arguments keep from loading by itself
PACKAGES = [
    "podman", "crun", "nftables", "age",
    "libvirt-daemon", "libvirt-daemon-driver-qemu", "libvirt-clients", "qemu-system-x86", "swtpm-tools", "ovmf",
    "openvpn", "python3",
]  # fmt: skip


def fill() -> None:
    caches.compile_go("./greeter", PROGRAM)
    if not IMAGE.exists():
        settings = {"output": str(IMAGE), "packages": PACKAGES, "script": str(Path(__file__).with_name("nested.py"))}
        controller.playbook(None, "image_build", **{f"image_build_{key}": one for key, one in settings.items()})


def archive(entries: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as file:
        for name, data in entries.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(data), 0o755
            file.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def save(path: Path, program: bytes, **settings: object) -> str:
    """Write an image as `docker save` does, and return its id."""
    layer = archive({"greeter": program})
    layers = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}
    config = json.dumps({"architecture": "amd64", "os": "linux", "config": settings, "rootfs": layers}).encode()
    digest = hashlib.sha256(config).hexdigest()
    manifest = [{"Config": f"{digest}.json", "RepoTags": [f"{path.stem}:latest"], "Layers": ["layer.tar"]}]
    path.write_bytes(
        archive({"layer.tar": layer, f"{digest}.json": config, "manifest.json": json.dumps(manifest).encode()})
    )
    return f"sha256:{digest}"
