"""A BMC that speaks Redfish, and is known by its certificate."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import sushy
from requests.adapters import HTTPAdapter
from sushy import auth, connector, exceptions

from .bmc import Survey
from .config import Bmc
from .states import Refused

log = logging.getLogger(__name__)

TIMEOUT = 20
NETWORK, ONCE, UEFI = sushy.BootSource.PXE, sushy.BootSourceOverrideEnabled.ONCE, sushy.BootSourceOverrideMode.UEFI


class Pinned(HTTPAdapter):
    """Checks the certificate's digest in the handshake, so nothing is sent to any other. It stands in for a CA."""

    def __init__(self, sha256: str) -> None:
        self._sha256 = sha256
        super().__init__()

    def init_poolmanager(self, *arguments: Any, **options: Any) -> None:
        super().init_poolmanager(*arguments, assert_fingerprint=self._sha256, **options)


class Redfish:
    def __init__(self, bmc: Bmc) -> None:
        self._bmc = bmc
        self._url = f"https://{f'[{bmc.address}]' if ':' in bmc.address else bmc.address}:{bmc.port}"
        # No CA is asked: the adapter below admits one certificate and no other.
        self._connector = connector.Connector(
            self._url, verify=False, server_side_retries=2, server_side_retries_delay=2, default_request_timeout=TIMEOUT
        )
        session = self._connector._session
        session.trust_env = False
        session.adapters.clear()  # A redirect or a link to anywhere else finds no way out.
        session.mount(self._url + "/", Pinned(bmc.certificate))
        session.mount(self._url.removesuffix(":443") + "/", Pinned(bmc.certificate))

    @cached_property
    def _system(self) -> Any:
        login = auth.BasicAuth(self._bmc.username, self._bmc.password.get_secret_value())
        self._root = sushy.Sushy(self._url, auth=login, connector=self._connector)
        systems = self._root.get_system_collection().members_identities
        if self._bmc.system:
            systems = [one for one in systems if one.rstrip("/").rpartition("/")[2] == self._bmc.system]
        if len(systems) != 1:
            raise Refused("bmc", f"its BMC has {len(systems)} systems that fit: set bmc.system to the id of one")
        return self._root.get_system(systems[0])

    @contextmanager
    def _asking(self) -> Iterator[Any]:
        try:
            yield self._system
        except (exceptions.SushyError, ValueError, KeyError, TypeError, AttributeError) as error:
            log.error("BMC %s: %r", self._bmc.address, error)
            if "Fingerprints did not match" in str(error):
                raise Refused("bmc", "its BMC's certificate is not the pinned one, so no login was sent") from error
            raise Refused("bmc", "its BMC does not answer, or refuses the service's login or request") from error

    def is_on(self) -> bool:
        with self._asking() as system:
            system.refresh()
            return bool(system.power_state != sushy.PowerState.OFF)

    def switch_on(self) -> None:
        with self._asking() as system:
            # Some BMCs refuse a request that has the mode with the target, and others reset a mode that is left out.
            try:
                system.set_system_boot_options(NETWORK, ONCE, UEFI)
            except exceptions.BadRequestError:
                system.set_system_boot_options(NETWORK, ONCE)
            system.refresh()
            if system.boot.mode not in (UEFI, None):
                with suppress(exceptions.BadRequestError):
                    system.set_system_boot_options(mode=UEFI)
                system.refresh()
            boot = system.boot
            if boot.target != NETWORK or boot.enabled.value == "Disabled" or boot.mode not in (UEFI, None):
                raise Refused("bmc", "its BMC does not read back as set to boot from the network by UEFI")
            self._reset(system, sushy.ResetType.ON, sushy.ResetType.FORCE_ON)

    def switch_off(self) -> None:
        with self._asking() as system:
            self._reset(system, sushy.ResetType.FORCE_OFF)

    def _reset(self, system: Any, *kinds: Any) -> None:
        action = system.json["Actions"]["#ComputerSystem.Reset"]
        allowed = action.get("ResetType@Redfish.AllowableValues")
        if not allowed and "@Redfish.ActionInfo" in action:
            parameters = self._connector.get(action["@Redfish.ActionInfo"]).json()["Parameters"]
            allowed = next((one.get("AllowableValues") for one in parameters if one["Name"] == "ResetType"), None)
        kind = next((kind for kind in kinds if not allowed or kind.value in allowed), None)
        if kind is None:
            raise Refused("bmc", f"its BMC does not offer the reset type {kinds[0].value}")
        self._connector.post(action["target"], data={"ResetType": kind.value})

    def accounts(self) -> set[str]:
        with self._asking():

            def follow(link: dict[str, str]) -> Any:
                return self._connector.get(link["@odata.id"]).json()

            members = follow(follow(self._root.json["AccountService"])["Accounts"])["Members"]
            return {str(follow(member).get("UserName") or "") for member in members} - {""}

    def survey(self) -> Survey:
        with self._asking() as system:
            chips = [
                f"{chip.get('InterfaceType') or 'none'}, {(chip.get('Status') or {}).get('State')}"
                for chip in system.json.get("TrustedModules") or []
            ]
            return Survey(
                model=f"{system.manufacturer} {system.json.get('Model')}",
                firmware=system.bios_version,
                boot_mode=system.boot.mode and system.boot.mode.value,
                tpm=chips[0] if chips else None,
                bios=system.bios.attributes or {} if "Bios" in system.json else {},
            )

    def set_bios(self, attributes: dict[str, Any]) -> None:
        with self._asking() as system:
            # iDRAC applies nothing unless it is told when, and BMCs that list no times refuse to be told.
            timed = sushy.ApplyTime.ON_RESET in (system.bios.supported_apply_times or [])
            system.bios.set_attributes(attributes, apply_time=sushy.ApplyTime.ON_RESET if timed else None)
