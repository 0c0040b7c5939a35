"""Notices a copy of an enclave's record that another controller has moved on from."""

from collections.abc import Collection

from ...client.warden.answers import Description
from ...errors import BoltedError
from .enclave import Enclave


def check(gateway: Description, enclave: Enclave, also: Collection[str] = ()) -> None:
    """Refuse a record that does not know the gateway's revision. Those in `also` count as known."""
    name, known = enclave.name, [*enclave.observed.gateway_revisions, *also]
    if gateway["enclaves"].get(name) == enclave.fingerprint and gateway["revisions"][name] not in known:
        raise BoltedError(
            f"this copy of the keys of {name} is stale: another controller has changed the enclave since. "
            f"Nothing was changed. Replace the files in {enclave.folder} with that controller's"
        )
