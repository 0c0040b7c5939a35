"""Runs the parts that are named, and writes .lab/bench.json."""

import json
import statistics
import sys
import time
from collections.abc import Callable

from ..paths import LAB, LabError
from . import (
    creates,
    cutoff,
    deletes,
    filers,
    gateways,
    images,
    peer,
    plot,
    reboots,
    scale,
    scrub,
    service,
    verifier,
    waiting,
    workloads,
)
from .runs import Runs

PARTS: dict[str, Callable[[Runs], None]] = {
    "creates": creates.measure,
    "waiting": waiting.measure,
    "deletes": deletes.measure,
    "one_dead": scale.measure_one_dead,
    "reboots": reboots.measure,
    "cutoff": cutoff.measure,
    "scale": scale.measure,
    "networks": scale.measure_networks,
    "verifier": verifier.measure,
    "service": service.measure,
    "load": service.measure_load,
    "scrub": scrub.measure,
    "controller": scale.measure_controller,
    "ironic": peer.measure,
    "workloads": workloads.measure,
    "images": images.measure,
    "filers": filers.measure,
    "gateways": gateways.measure,
}
USUAL = [name for name in PARTS if name not in ("controller", "ironic", "workloads", "images", "filers", "gateways")]
RATIOS = {
    "create_vs_bare_boot": ("attested", "bare boot"),
    "warm_vs_bare_boot": ("warm", "bare boot beside warm"),
    "warm_vs_cold_light": ("warm light", "cold light"),
    "one_dead_vs_none": ("one dead", "none dead"),
    "networks_17_vs_1": ("networks: 17", "networks: 1"),
    "ironic_vs_attested": ("Ironic, 3 GB", "attested beside Ironic, 3 GB"),
    "ironic_vs_attested_minimal": ("Ironic", "attested beside Ironic"),
    "fast_track_vs_warm": ("Ironic's fast track", "warm beside Ironic"),
    "container_vs_podman": ("container", "plain podman"),
    "guest_vs_bare_boot": ("guest", "guest's bare boot"),
    "scrub_vs_memset": ("scrub", "memset"),
    "delete_large_vs_small": ("delete 10T", "delete 1G"),
    "attested_vs_open": ("attested", "open"),
    "sealed_vs_attested": ("sealed", "attested"),
    "install_vs_sealed": ("install, 3 GB", "sealed, 3 GB"),
    "install_vs_sealed_minimal": ("install", "sealed"),
    "rerun_vs_create": ("rerun", "attested"),
    **{f"reboot_{name}": (f"{name} reboot", f"{name} enclave_reboot") for name in ("attested", "sealed")},
    "cutoff_vs_detection": ("cutoff", "detection"),
    **{f"nodes_{count}_vs_1": (f"{count} light", "1 light") for count in (16, 64)},
    **{f"nodes_{count}_vs_1_no_waits": (f"{count} light, no waits", "1 light, no waits") for count in (16, 64)},
    **{f"service_{call}": (f"{call} at 10000", f"{call} at 1000") for call in service.CALLS},
    "crowded_vs_alone": ("list beside a crowd", "list alone"),
    "tenfold_vs_image": ("tenfold", "image"),
    "share_read": ("image read", "image data"),
    "share_read_tenfold": ("tenfold read", "tenfold data"),
    "pause_vs_gateway_boot": ("gateway pause", "gateway boot"),
    "tenth_vs_second_project": ("tenth project", "second project"),
    "containers_vs_machines": ("MiB of 10 in containers", "MiB of 10 in machines"),
}


def ratios(runs: Runs) -> dict[str, float]:
    median = {name: statistics.median(values) for name, values in runs.values.items()}
    found = {key: median[over] / median[under] for key, (over, under) in RATIOS.items() if {over, under} <= {*median}}
    if "detection" in median:
        found["detection_vs_interval"] = statistics.mean(runs.values["detection"]) / cutoff.INTERVAL
    return {key: round(ratio, 3) for key, ratio in found.items()}


def run(parts: list[str]) -> None:
    """The file is written after each part, so a failure loses only its own."""
    if unknown := [name for name in parts if name not in PARTS]:
        raise LabError(f"the benchmark has no part {unknown[0]!r}: choose from {', '.join(PARTS)}")
    runs, took = Runs(), {}
    for name in parts or USUAL:
        began = time.monotonic()
        PARTS[name](runs)
        took[name] = round(time.monotonic() - began)
        document = {"format": 1, "ratios": ratios(runs), "runs": runs.values, "phases": runs.phases, "parts": took}
        (LAB / "bench.json").write_text(json.dumps(document, indent=1))
    if "attested" in runs.phases:
        (LAB / "bench.svg").write_text(plot.draw(runs))
    print(json.dumps(ratios(runs), indent=1))


if __name__ == "__main__":
    try:
        run(sys.argv[1:])
    except LabError as error:
        sys.exit(f"lab: {error}")
