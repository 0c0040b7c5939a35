"""A BMC that speaks Redfish."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from . import redfish_bios, redfish_survey
from .bmc import Fault, Survey
from .config import Bmc
from .redfish_http import Http, Json, Rejection, link, members

ROOT = "/redfish/v1/"
POWER = {"On": True, "Off": False}
TARGETS = {"pxe": "Pxe", "http": "UefiHttp"}
TARGET, ENABLED, MODE = (f"BootSourceOverride{name}" for name in ("Target", "Enabled", "Mode"))
BAD_REQUEST = 400


class Redfish:
    def __init__(self, bmc: Bmc) -> None:
        self._bmc, self._http, self._path = bmc, Http(bmc), ""

    @contextmanager
    def _system(self) -> Iterator[str]:
        """Give the server's path."""
        try:
            if not self._path:
                systems = list(members(self._http.get, link(self._http.get(ROOT), "Systems")))
                if self._bmc.system:
                    systems = [one for one in systems if one.rstrip("/").rpartition("/")[2] == self._bmc.system]
                if len(systems) != 1:
                    raise Fault(f"has {len(systems)} systems that fit: set bmc.system to the id of one")
                self._path = systems[0]
            yield self._path
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Fault(f"sent a document that is not as Redfish has it: {error!r}") from error

    def is_on(self) -> bool | None:
        with self._system() as path:
            return POWER.get(str(self._http.get(path).get("PowerState")))

    def switch_on(self) -> None:
        with self._system() as path:
            system, wanted = self._http.get(path), {TARGET: TARGETS[self._bmc.boot], ENABLED: "Once"}
            # AMI's BMCs take the override only in the settings for the next boot, and show it only there until then.
            later = link(system, "@Redfish.Settings", "SettingsObject")
            place = later if later and TARGET in (self._http.get(later).get("Boot") or {}) else path
            try:
                self._override(place, wanted)
            except Rejection:
                if not later or place == later:
                    raise
                self._override(place := later, wanted)
            boot = self._boot(place)
            if boot.get(MODE) not in ("UEFI", None):
                with suppress(Rejection):
                    self._http.patch(place, {"Boot": {MODE: "UEFI"}})
                boot = self._boot(place)
            if (
                boot.get(TARGET) != wanted[TARGET]
                or boot.get(ENABLED) == "Disabled"
                or boot.get(MODE) not in ("UEFI", None)
            ):
                shown = ", ".join(f"{name} {boot.get(name)}" for name in (TARGET, ENABLED, MODE))
                raise Fault(f"does not read back as set to boot from the network by UEFI: it has {shown}")
            self._reset(system, "On", "ForceOn")

    def _override(self, place: str, wanted: Json) -> None:
        """Some BMCs refuse a request that has the mode with the target, and others reset a mode that is left out."""
        try:
            self._http.patch(place, {"Boot": wanted | {MODE: "UEFI"}})
        except Rejection as rejection:
            if rejection.status != BAD_REQUEST:
                raise
            self._http.patch(place, {"Boot": wanted})

    def _boot(self, place: str) -> Json:
        return {
            key: one
            for path in dict.fromkeys((self._path, place))
            for key, one in (self._http.get(path).get("Boot") or {}).items()
        }

    def switch_off(self) -> None:
        with self._system() as path:
            self._reset(self._http.get(path), "ForceOff")

    def _reset(self, system: Json, *kinds: str) -> None:
        action = system["Actions"]["#ComputerSystem.Reset"]
        allowed = action.get("ResetType@Redfish.AllowableValues")
        if not allowed and "@Redfish.ActionInfo" in action:
            parameters = self._http.get(action["@Redfish.ActionInfo"])["Parameters"]
            allowed = next((one.get("AllowableValues") for one in parameters if one["Name"] == "ResetType"), None)
        kind = next((kind for kind in kinds if not allowed or kind in allowed), None)
        if kind is None:
            raise Fault(f"does not offer the reset type {kinds[0]}")
        self._http.post(action["target"], {"ResetType": kind})

    def accounts(self) -> set[str]:
        with self._system():
            get = self._http.get
            listed = get(get(ROOT)["AccountService"]["@odata.id"])["Accounts"]["@odata.id"]
            return {str(get(path).get("UserName") or "") for path in members(get, listed)} - {""}

    def survey(self, whole: bool = False) -> Survey:
        with self._system() as path:
            return redfish_survey.Surveyor(self._http).survey(ROOT, path, whole)

    def set_bios(self, attributes: dict[str, Any]) -> list[str]:
        with self._system() as path:
            return redfish_bios.write(
                self._http, self._http.get(ROOT), self._http.get(path)["Bios"]["@odata.id"], attributes
            )

    def enable_ipmi(self) -> None:
        with self._system() as path:
            place = redfish_survey.network_protocols(self._http.get, self._http.get(path))
            self._http.patch(str(place), {"IPMI": {"ProtocolEnabled": True}})

    def disable_secure_boot(self) -> None:
        with self._system() as path:
            self._http.patch(self._http.get(path)["SecureBoot"]["@odata.id"], {"SecureBootEnable": False})
