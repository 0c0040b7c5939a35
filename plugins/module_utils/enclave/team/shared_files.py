"""What goes into a team's record from this controller's files, and comes out of it into them."""

from pathlib import Path
from typing import Any

from ... import check_mode, files
from ...client.home import own_folder
from ..member import stamps
from ..state import keystore, record, stored_form
from ..state.enclave import Enclave, enclave_folder
from ..state.run import Run


def _trust_files(enclave: Enclave) -> dict[str, Path]:
    """A sealed enclave believes only what its tenant has recorded, and any of its admins speaks for that tenant."""
    if enclave.spec.profile != "sealed":
        return {}
    site = str(enclave.spec.site)
    images = {group.image for group in enclave.spec.all_groups()} | {one.image for one in enclave.members.values()}
    names = [f"{site}/deployed.json", *(f"{site}/images/{image}.json" for image in sorted(images) if image)]
    names += [f"{one}/accepted.json" for one in (site, *enclave.spec.borrow)]
    return {name: own_folder("") / name for name in names}


def gather(enclave: Enclave) -> dict[str, Any]:
    """A run's scratch stays on its controller."""
    return {
        "record": {"format": keystore.FORMATS[-1], **stored_form.of_enclave(enclave), "run": {}},
        "wanted": record.is_wanted(enclave.name),
        "stamps": stamps.known(enclave.folder),
        "trust": {name: files.read_document(path) for name, path in _trust_files(enclave).items() if path.exists()},
    }


def opened(contents: dict[str, Any]) -> Enclave:
    return stored_form.to_enclave(files.versioned(contents["record"], "the team's record", keystore.FORMATS))


def spread(contents: dict[str, Any], own: Enclave | None) -> None:
    """`own` is this controller's copy until now. Its record goes last, so that an interrupted fetch is done again."""
    enclave = opened(contents)
    enclave.begin_run(own.run if own else Run())
    if check_mode.active:
        record.unwritten[enclave.name] = stored_form.of_enclave(enclave)
        return
    for name, path in _trust_files(enclave).items():
        if theirs := contents["trust"].get(name):  # What this controller has recorded itself stays.
            ours = files.read_document(path) if path.exists() else theirs
            is_list = path.name == "accepted.json"
            files.write_document(path, {"nodes": theirs["nodes"] | ours["nodes"]} if is_list else ours)
    stamps.note(enclave.folder, contents["stamps"])
    record.set_wanted(enclave.name, contents["wanted"])
    keystore.write(enclave_folder(enclave.name) / record.FILE, stored_form.of_enclave(enclave), enclave.spec.vault)
