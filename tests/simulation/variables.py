"""The variables with which tenants create enclaves in the simulated site."""

from . import layout
from .fakes.filesystem import DISK_SIZE

PROFILES = {
    "attested": {},
    "open": {"enclave_profile": "open"},
    "encrypted": {"enclave_encrypt_disk": True},
    "watched": {"enclave_watch": True},
    "sealed": {"enclave_profile": "sealed", "enclave_require_memory_encryption": False},
}
WATCH = {"enclave_watch_interval": 5, "enclave_watch_grace": "40s"}


def settings(name, nodes=1, profile="attested"):
    """`profile` is a key of PROFILES."""
    variables = {"enclave_name": name, "enclave_image": layout.IMAGE.name, "enclave_nodes": nodes}
    watch = WATCH if profile in ("watched", "sealed") else {}
    return variables | {"enclave_disk_size": DISK_SIZE} | PROFILES[profile] | watch
