"""Saves and finds the records of enclaves. A record is saved ahead of each act."""

from ...client.home import home
from ...errors import BoltedError
from . import keystore, stored_form
from .enclave import Enclave, enclave_folder

FILE = "enclave.json"


def save(enclave: Enclave) -> bool:
    return keystore.write(enclave.folder / FILE, stored_form.of_enclave(enclave), enclave.spec.vault)


def find(name: str) -> Enclave | None:
    path = enclave_folder(name) / FILE
    if not path.exists():
        return None
    stored = keystore.read(path)
    try:
        return stored_form.to_enclave(stored)
    except (KeyError, TypeError, AttributeError):
        raise BoltedError(f"{path} is damaged: restore it from a backup") from None


def load(name: str) -> Enclave:
    if enclave := find(name):
        return enclave
    raise BoltedError(f"there is no enclave {name} in {home() / 'enclaves'}: check enclave_name and BOLTED_HOME")


def of_member(member: str) -> Enclave | None:
    found = (find(name) for name in names() if member.startswith(f"{name}-"))
    return next((enclave for enclave in found if enclave and member in enclave.members), None)


def names() -> list[str]:
    return sorted(path.parent.name for path in (home() / "enclaves").glob(f"*/{FILE}"))
