"""The provider's folder of secrets."""

import json
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import check_mode, files, keys, values
from .inventory import Inventory

# What site_rotate can name besides projects and people, and the files that are then made anew.
ROTATABLE = {
    "certificate": ["tls/isolation.key"],
    "authority": ["tls/ca.key", "tls/isolation.key"],
    "switch_key": ["secrets/switch_key"],
    "monitor": ["secrets/monitor_token"],
}
# What all of a project's people hold.
SHARED = ("ceph", "ceph-filer", "hold_token", "filer_key")


class StateFolder:
    """A secret is made once and then kept. All else here is derived."""

    def __init__(self, root: Path) -> None:
        self.root, self.changed, self.written = root, False, list[str]()
        self._documents: dict[str, str] = {}
        if (root / "site.json").exists():
            files.read_document(root / "site.json")  # refuses a later release's folder

    def write(self, name: str, data: str | bytes) -> None:
        if files.write(self.root / name, data):
            self.changed = True
            self.written.append(name)

    def write_document(self, name: str, document: Mapping[str, Any]) -> None:
        """The same entries in another order are no change."""
        path, encoded = self.root / name, files.encoded(document)
        self._documents[name] = encoded
        with suppress(OSError, ValueError):
            if json.loads(path.read_bytes()) == json.loads(encoded):
                return
        self.write(name, encoded)

    def document(self, name: str) -> dict[str, Any]:
        """Return it as it was last written, or would have been but for check mode. One that is not there is empty."""
        if check_mode.active and name in self._documents:
            return dict(json.loads(self._documents[name]))
        return files.read_document(self.root / name) if (self.root / name).exists() else {}

    def secret(self, name: str, make: Callable[[], str]) -> str:
        path = self.root / "secrets" / name
        if path.exists():
            return path.read_text()
        self.write(f"secrets/{name}", made := make())
        return made

    def remove(self, name: str) -> None:
        path = self.root / name
        self.changed |= path.exists()
        if not path.exists() or check_mode.skips(f"remove {path}"):
            return
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)

    def retired_keys(self, project: str) -> list[str]:
        """Public keys that must no longer open the project's gateway."""
        path = self.root / f"retired/{project}"
        return path.read_text().splitlines() if path.exists() else []

    def _revoke(self, project: str, person: str) -> None:
        key = self.root / f"secrets/projects/{project}/people/{person}/gateway_key"
        if key.exists():
            self.write(f"retired/{project}", "\n".join([*self.retired_keys(project), keys.public_ssh(key.read_text())]))
        self.remove(str(key.parent.relative_to(self.root)))
        self.remove(bundle_name(project, person))

    def _forget(self, whole: Callable[[str], bool], leaves: Callable[[str], bool]) -> None:
        for folder in sorted(self.root.glob("secrets/projects/*")):
            project = folder.name
            for person in sorted(path.name for path in folder.glob("people/*")):
                if whole(project) or leaves(f"{project}/{person}"):
                    self._revoke(project, person)
            if whole(project):
                self.remove(f"secrets/projects/{project}")
                self.remove(f"ceph/projects/{project}.keyring")

    def rotate(self, site: Inventory, value: object) -> list[str]:
        """Drop the named secrets, and those that a leaver shares with others, so that they are made anew.

        Return the projects that somebody is leaving.
        """
        known = [*ROTATABLE, *site.projects, *_people(site)]
        chosen = {values.choice(word, "site_rotate", known) for word in values.words(value)}
        for name in (name for key in chosen for name in ROTATABLE.get(key, [])):
            self.remove(name)
        self._forget(chosen.__contains__, chosen.__contains__)
        holders = {f"{path.parts[-3]}/{path.name}" for path in self.root.glob("secrets/projects/*/people/*")}
        left = sorted({person.partition("/")[0] for person in holders - _people(site)} & site.projects.keys())
        for name in (f"secrets/projects/{project}/{secret}" for project in left for secret in SHARED):
            self.remove(name)
        return left

    def prune(self, site: Inventory) -> None:
        """Drop the secrets of those who have left, so that coming back revives none."""
        people = _people(site)
        self._forget(lambda project: project not in site.projects, lambda person: person not in people)


def _people(site: Inventory) -> set[str]:
    return {f"{name}/{person}" for name, project in site.projects.items() for person in project.people}


def bundle_name(project: str, person: str) -> str:
    return f"bundles/{project}.tar" if person == project else f"bundles/{project}.{person}.tar"
