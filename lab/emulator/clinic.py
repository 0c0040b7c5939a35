"""The project that trusts its provider least sets itself up, as docs/sealed.md describes."""

import shutil

import yaml

from . import caches, controller, plan
from .paths import IMAGE, RUN

PROJECT = "clinic"


def build_firmware() -> None:
    controller.playbook(PROJECT, "firmware_build", firmware_build_cache=str(caches.BUILD))


def describe_gateway() -> None:
    own = controller.home(PROJECT) / "own/lab"
    own.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.copy(RUN / "ssh_key", own / "gateway_key")
    gateway = {
        "format": 1,
        "address": plan.hosts("own_gateways")[0].address,
        "key": "own/lab/gateway_key",
        "host_key": (RUN / "host_key.pub").read_text().strip(),
        "trunk": "trunk0",
        "mtu": plan.variables()["site_mtu"],
        "datapath": "netdev",
        "ipsec": "userspace",
        "kernel_arguments": plan.variables()["site_kernel_arguments"],
    }
    (own / "gateway.yml").write_text(yaml.safe_dump(gateway, sort_keys=False))


def set_up() -> None:
    describe_gateway()
    controller.playbook(PROJECT, "gateway_deploy")
    controller.playbook(PROJECT, "image_import", image_import_name="debian", image_import_file=str(IMAGE))
