"""The variables of the last create. The controller's timer replays them for as long as their file exists."""

import json
from dataclasses import asdict

from ... import files
from ..state.record import Enclave

FILE = "wanted.json"


def write(enclave: Enclave) -> None:
    variables = {f"enclave_{key}": value for key, value in asdict(enclave.spec).items()}
    files.write(enclave.folder / FILE, json.dumps(variables, indent=1) + "\n")
