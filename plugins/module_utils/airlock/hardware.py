"""What a node has, and choosing nodes by it."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from .. import values
from ..errors import BoltedError, counted, printable
from ..judge.memory import NAMES
from ..judge.reader import BadEvidence
from ..text import gibibytes

MAX_DEVICES = 4096
SURVEY_SECONDS = 180
# By the start of a PCI class code.
FABRICS = {"0207": "InfiniBand", "0c06": "InfiniBand", "0208": "Omni-Path", "0c04": "Fibre Channel", "0280": "wireless"}
ACCELERATORS = ("0302", "0380", "1200")
STORAGE, ETHERNET = "01", "0200"
# Every server has a VGA chip in its BMC, so of those only NVIDIA's and AMD's count.
VGA, GPU_MAKERS = "0300", ("10de", "1002")

COUNTS = ("cpus", "disks", "nics", "gpus", "nic_speed")
GPU_VENDORS = {"nvidia": "10de", "amd": "1002", "intel": "8086"}
SIZES = ("memory", "disk_size")


def parse(sent: Any) -> dict[str, Any]:
    """Read the hardware that an agent reported, which is only that node's word."""
    try:
        disks, nics, devices = (list(sent[key] or [])[:MAX_DEVICES] for key in ("disks", "nics", "pci"))
        pci = [(printable(one["class"], 4), printable(one["id"], 9)) for one in devices]
        undriven = [pair for pair, one in zip(pci, devices, strict=True) if one["driven"] is not True]
        return {
            "cpu": printable(sent["cpu"], 100),
            "cpus": int(sent["cpus"]),
            "memory": int(sent["memory"]),
            "disks": [parse_disk(one) for one in disks],
            "nics": [
                {"mac": printable(one["mac"], 60), "speed": int(one["speed"]), "link": bool(one["link"])}
                for one in nics
            ],
            "gpus": [id for kind, id in pci if kind in ACCELERATORS or (kind == VGA and id.startswith(GPU_MAKERS))],
            "fabrics": sorted({FABRICS[kind] for kind, _ in pci if kind in FABRICS}),
            "undriven_storage": sorted({id for kind, id in undriven if kind.startswith(STORAGE)}),
            "undriven_nics": sorted({id for kind, id in undriven if kind == ETHERNET}),
        }
    except (KeyError, TypeError, ValueError, OverflowError):
        raise BadEvidence("its agent sent a list of hardware that cannot be read") from None


def parse_disk(sent: Any) -> dict[str, Any]:
    return {key: printable(sent[key], 100) for key in ("name", "model", "serial")} | {"size": int(sent["size"])}


def describe(found: Mapping[str, Any]) -> str:
    if not found:
        return "not enrolled"
    parts = [f"{found['cpus']} x {found['cpu']}", f"{gibibytes(found['memory'])} of memory"]
    if encryption := NAMES.get(str(found.get("memory_encryption"))):
        parts[-1] += f" encrypted by {encryption}"
    parts += ["LinuxBoot in flash"] * bool(found.get("from_flash"))
    parts.append(counted(len(found["nics"]), "NIC"))
    parts += [f"disk {gibibytes(disk['size'])} {disk.get('serial', '')}".strip() for disk in found["disks"]]
    return printable(", ".join([*parts, *(f"GPU {gpu}" for gpu in found["gpus"])]), 1000)


def _gpu(text: str, what: str) -> str:
    """A vendor's id alone must be a known one, since models such as A100 and 4090 read as hex too."""
    text = GPU_VENDORS.get(text, text)
    if text not in GPU_VENDORS.values() and not re.fullmatch(r"[0-9a-f]{4}:[0-9a-f]{0,4}", text):
        raise BoltedError(
            f"{what} {text[:80]!r} is not a PCI id: write {', '.join(GPU_VENDORS)}, or an id from node_list, "
            "such as 10de:2330"
        )
    return text


def selector(value: object, what: str = "enclave_select") -> dict[str, Any]:
    """Normalise a choice of hardware. Parsing the result again changes nothing."""
    given = values.fields(value, what, (), (*COUNTS, *SIZES, "cpu", "gpu", "labels"))
    wanted: dict[str, Any] = {
        key: values.number(given[key], f"{what}.{key}", 0, 10**7) for key in COUNTS if key in given
    }
    wanted |= {key: f"{values.size(given[key], f'{what}.{key}') >> 20}M" for key in SIZES if key in given}
    wanted |= {key: str(given[key]).strip().lower() for key in ("cpu", "gpu") if key in given}
    if "gpu" in wanted:
        wanted["gpu"] = _gpu(wanted["gpu"], f"{what}.gpu")
    return wanted | ({"labels": values.labels(given["labels"], f"{what}.labels")} if "labels" in given else {})


def misfit(
    wanted: Mapping[str, Any], found: Mapping[str, Any], labels: Mapping[str, str], macs: Collection[str]
) -> str:
    """The first thing that a node lacks, or "". Numbers are the least that will do."""
    size = {key: values.size(wanted[key], key) if key in wanted else 0 for key in SIZES}
    disks = [disk for disk in found.get("disks", []) if disk["size"] >= size["disk_size"]]
    speeds = {nic["mac"]: nic["speed"] for nic in found.get("nics", [])}
    nics = [mac for mac in macs if speeds.get(mac, 0) >= wanted.get("nic_speed", 0)]
    gpus = [gpu for gpu in found.get("gpus", []) if gpu.startswith(wanted.get("gpu", ""))]
    fits = {
        "cpu": wanted.get("cpu", "") in found.get("cpu", "").lower(),
        "cpus": found.get("cpus", 0) >= wanted.get("cpus", 0),
        "memory": found.get("memory", 0) >= size["memory"],
        "disks": len(disks) >= wanted.get("disks", "disk_size" in wanted),
        "nics": len(nics) >= wanted.get("nics", 1),
        "gpus": len(gpus) >= wanted.get("gpus", "gpu" in wanted),
        "labels": wanted.get("labels", {}).items() <= labels.items(),
    }
    return next((key for key, ok in fits.items() if not ok), "")
