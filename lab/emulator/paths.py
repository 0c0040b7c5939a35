"""Where the lab keeps things."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
LAB = CHECKOUT / ".lab"
CACHE = LAB / "cache"  # survives lab-down
FIRMWARE = LAB / "firmware"  # survives lab-down
RUN = LAB / "run"
LOGS = RUN / "logs"
INVENTORY = RUN / "inventory"
VENV = CACHE / "venv"
BASE = CACHE / "debian/root"
MIRROR = CACHE / "debian/mirror"
IMAGE = CACHE / "debian.img"
GATEWAY_IMAGE = CACHE / "gateway"
IPMI_SIM = CACHE / "openipmi/usr/bin/ipmi_sim"

# Inside the lab's mount namespace /run is its own, and .lab is there too under a name that is short and plain.
INSIDE = Path("/run/lab")


class LabError(Exception):
    """Its text says what is wrong and what to do."""


def node_folder(name: str) -> Path:
    return RUN / "nodes" / name


def inside(path: Path) -> Path:
    return INSIDE / path.relative_to(LAB)
