"""Reads what a Redfish BMC says of its server. A part that it withholds is noted, and the rest is still read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from . import redfish_bios
from .bmc import Survey
from .redfish_http import Http, Json, Rejection, link, members

# For want of a licence or a right, or because it has no such part.
WITHHELD = (400, 403, 404, 405, 501)


def network_protocols(get: Callable[[str], Json], system: Json) -> str | None:
    managers = (system.get("Links") or {}).get("ManagedBy")
    return link(get(managers[0]["@odata.id"]), "NetworkProtocol") if managers else None


class Surveyor:
    def __init__(self, http: Http) -> None:
        self._http, self._answers, self._unread = http, dict[str, Json](), dict[str, str]()

    def _get(self, path: str) -> Json:
        self._answers[path] = self._http.get(path)
        return self._answers[path]

    @contextmanager
    def _part(self, name: str) -> Iterator[None]:
        try:
            yield
        except Rejection as rejection:
            if rejection.status not in WITHHELD:
                raise
            self._unread.setdefault(name, rejection.cause)

    def _each(self, name: str, collection: str | None) -> list[Json]:
        found = []
        with self._part(name):
            for path in members(self._get, collection):
                with self._part(name):
                    found.append(self._get(path))
        return found

    def survey(self, root: str, path: str, whole: bool) -> Survey:
        system = self._get(path)
        chips = [
            f"{chip.get('InterfaceType') or 'none'}, {(chip.get('Status') or {}).get('State')}"
            for chip in system.get("TrustedModules") or []
        ]
        found = Survey(
            model=f"{system.get('Manufacturer')} {system.get('Model')}",
            firmware=system.get("BiosVersion"),
            boot_mode=(system.get("Boot") or {}).get("BootSourceOverrideMode"),
            tpm=chips[0] if chips else None,
        )
        with self._part("bios"):
            if place := link(system, "Bios"):
                bios = self._get(place)
                found.bios = bios.get("Attributes") or {}
                found.pending = redfish_bios.pending(self._get, place, bios)[1]
        if whole:
            self._get(link(self._get(root), "Systems") or root)
            self._read_boot(found, system)
            found.answers = self._answers
        found.unread = self._unread
        return found

    def _read_boot(self, found: Survey, system: Json) -> None:
        found.boot_targets = (system.get("Boot") or {}).get("BootSourceOverrideTarget@Redfish.AllowableValues")
        with self._part("secure_boot"):
            if place := link(system, "SecureBoot"):
                found.secure_boot = self._get(place).get("SecureBootEnable")
        with self._part("ipmi"):
            if place := network_protocols(self._get, system):
                found.ipmi = (self._get(place).get("IPMI") or {}).get("ProtocolEnabled")
        found.boot_options = [
            f"{one.get('DisplayName') or ''} {one.get('UefiDevicePath') or ''}".strip()
            for one in self._each("boot_options", link(system, "Boot", "BootOptions"))
            if one.get("BootOptionEnabled") is not False
        ]
        found.interfaces = {
            str(one.get("PermanentMACAddress") or one.get("MACAddress")).lower().replace("-", ":"): str(one.get("Id"))
            for one in self._each("interfaces", link(system, "EthernetInterfaces"))
        }
