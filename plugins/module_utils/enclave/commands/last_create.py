"""The variables of the last create. The controller's timer replays them for as long as their file exists."""

import json

from ... import files
from ..state import stored_form
from ..state.enclave import Enclave

FILE = "wanted.json"


def write(enclave: Enclave) -> None:
    variables = {f"enclave_{key}": value for key, value in stored_form.of_spec(enclave.spec).items()}
    if enclave.spec.require_memory_encryption is None:  # which only leaving it out can say
        del variables["enclave_require_memory_encryption"]
    files.write(enclave.folder / FILE, json.dumps(variables, indent=1) + "\n")
