"""Notices a copy of an enclave's record that another controller has moved on from."""

from ...client.warden.answers import Description
from ...errors import BoltedError
from .record import Enclave


def check(gateway: Description, enclave: Enclave) -> None:
    name = enclave.name
    if gateway["enclaves"].get(name) == enclave.fingerprint and gateway["revisions"][name] not in enclave.declared:
        raise BoltedError(
            f"this copy of the keys of {name} is stale: another controller has changed the enclave since. "
            f"Nothing was changed. Replace the files in {enclave.folder} with that controller's"
        )
