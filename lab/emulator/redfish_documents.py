"""The documents of the lab's own Redfish BMC, by the standard's schemas. Tests serve real BMCs' in their place."""

from collections.abc import Sequence
from typing import Any

ROOT, SYSTEM = "/redfish/v1", "/redfish/v1/Systems/1"
BIOS = {
    "BootMode": "Uefi", "Hyperthreading": "Enabled", "SriovSupport": "Disabled", "MemoryEncryption": "Disabled",
    "AdminPassword": None,
}  # fmt: skip

Json = dict[str, Any]


def link(path: str) -> Json:
    return {"@odata.id": path}


def own(macs: Sequence[str] = ()) -> list[Json]:
    nics = {f"{SYSTEM}/EthernetInterfaces/{number}": mac.upper() for number, mac in enumerate(macs, 1)}
    reset = {"target": f"{SYSTEM}/Actions/ComputerSystem.Reset", "@Redfish.ActionInfo": f"{SYSTEM}/ResetActionInfo"}
    return [
        {
            **link(ROOT), "Id": "Root", "Name": "Root", "RedfishVersion": "1.11.0", "Systems": link(f"{ROOT}/Systems"),
            "AccountService": link(f"{ROOT}/AccountService"),
        },
        {**link(f"{ROOT}/Systems"), "Name": "Systems", "Members": [link(SYSTEM)]},
        {
            **link(SYSTEM), "Id": "1", "Name": "System", "Manufacturer": "Lab", "Model": "Emulated",
            "BiosVersion": "1.0", "Bios": link(f"{SYSTEM}/Bios"), "SecureBoot": link(f"{SYSTEM}/SecureBoot"),
            "EthernetInterfaces": link(f"{SYSTEM}/EthernetInterfaces"), "Actions": {"#ComputerSystem.Reset": reset},
            "TrustedModules": [{"InterfaceType": "TPM2_0", "Status": {"State": "Enabled"}}],
            "Boot": {
                "BootSourceOverrideEnabled": "Disabled", "BootSourceOverrideTarget": "None",
                "BootSourceOverrideMode": "UEFI",
                "BootSourceOverrideTarget@Redfish.AllowableValues": ["None", "Pxe", "UefiHttp", "Hdd"],
            },
        },
        {
            **link(f"{SYSTEM}/Bios"), "Id": "Bios", "Name": "BIOS", "Attributes": dict(BIOS),
            "@Redfish.Settings": {"SettingsObject": link(f"{SYSTEM}/Bios/Settings")},
        },
        {**link(f"{SYSTEM}/Bios/Settings"), "Id": "Settings", "Name": "Pending", "Attributes": {}},
        {**link(f"{SYSTEM}/SecureBoot"), "Id": "SecureBoot", "Name": "Secure Boot", "SecureBootEnable": False},
        {**link(f"{SYSTEM}/EthernetInterfaces"), "Name": "NICs", "Members": [link(path) for path in nics]},
        *(
            {**link(path), "Id": path.rpartition("/")[2], "Name": "NIC", "MACAddress": mac, "PermanentMACAddress": mac}
            for path, mac in nics.items()
        ),
    ]  # fmt: skip
