"""The preflight: reads the BMCs of a site.json, prints what they say as JSON, and changes nothing."""

import json
import sys
from pathlib import Path
from typing import Any

from .bmc import Controller, each, unknown_accounts
from .config import Bmc, Site
from .ipmi import Ipmi
from .redfish import Redfish


def connect(bmc: Bmc) -> Controller:
    return Redfish(bmc) if bmc.protocol == "redfish" else Ipmi(bmc)


def describe(controller: Controller, bmc: Bmc) -> dict[str, Any]:
    return {**controller.survey().model_dump(), "unknown_accounts": unknown_accounts(controller, bmc)}


def main() -> None:
    bmcs = {name: node.bmc for name, node in Site.model_validate_json(Path(sys.argv[1]).read_bytes()).nodes.items()}
    found, errors = each(bmcs, lambda name: describe(connect(bmcs[name]), bmcs[name]))
    json.dump({name: found.get(name) or {"error": str(errors[name])} for name in bmcs}, sys.stdout)


if __name__ == "__main__":
    main()
