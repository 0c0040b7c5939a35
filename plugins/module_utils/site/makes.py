"""What each make of server needs in its BIOS, by the names that its BMC has for the settings over Redfish."""

from dataclasses import dataclass

TPM, BOOT_MODE, PXE, HTTP, CONSOLE = "the TPM", "the boot mode", "PXE", "HTTP boot", "the console"
# Stands for Enabled, Enable or true, whichever the BIOS uses for that setting.
ON = "Enabled"


@dataclass(frozen=True)
class Need:
    """A setting that the BIOS lacks is no concern."""

    purpose: str
    setting: str
    value: str  # that it is set to
    also: tuple[str, ...] = ()  # the other values that will do
    by_hand: str = ""  # what to do, if the BMC cannot change it
    only_if: tuple[str, ...] = ()  # another setting, and the values of that for which this holds
    only_last: bool = False  # Of several settings with this name, the last is meant.


DELL_CONSOLES = ("OnNoConRedir", "OnConRedir", "OnConRedirAuto", "OnConRedirCom1", "OnConRedirCom2")
DELL_TWO_PORTS = ("SerialPortAddress", "Serial1Com1Serial2Com2", "Serial1Com2Serial2Com1")

NEEDS = {
    "Dell": (
        Need(TPM, "TpmSecurity", "On", ("OnPbm",)),
        Need(TPM, "Tpm2Algorithm", "SHA256"),
        Need(TPM, "Tpm2Hierarchy", ON),
        Need(BOOT_MODE, "BootMode", "Uefi"),
        Need(CONSOLE, "SerialComm", "OnConRedir", DELL_CONSOLES, only_if=("SerialPortAddress", "Com1", "Com2")),
        Need(CONSOLE, "SerialComm", "OnConRedirCom2", DELL_CONSOLES, only_if=DELL_TWO_PORTS),
    ),
    "HPE": (
        Need(TPM, "TpmState", "PresentEnabled", by_hand="fit a TPM 2.0, or enable it in the BIOS's own setup"),
        Need(TPM, "TpmType", "Tpm20", by_hand="fit a TPM 2.0, or set TpmModeSwitchOperation to Tpm20"),
        Need(TPM, "TpmVisibility", "Visible"),
        Need(TPM, "TpmActivePcrs", "Sha256", ("Sha1Sha256", "Sha256Sha384")),
        # In spite of their names, Enabled means that the hierarchy is on.
        Need(TPM, "TPM2EndorsementDisable", ON),
        Need(TPM, "TPM2StorageDisable", ON),
        Need(TPM, "TpmUefiOpromMeasuring", ON),
        Need(BOOT_MODE, "BootMode", "Uefi"),
        Need(PXE, "PrebootNetworkEnvPolicy", "IPv4", ("Auto",)),
        Need(HTTP, "PrebootNetworkEnvPolicy", "IPv4", ("Auto",)),
        Need(HTTP, "HttpSupport", "Auto", ("HttpOnly",)),
        Need(PXE, "VlanControl", "Disabled"),
        Need(HTTP, "VlanControl", "Disabled"),
        Need(CONSOLE, "VirtualSerialPort", "Com2Irq3", ("Com1Irq4",), only_if=("EmbeddedSerialPort", "Com1Irq4")),
        Need(
            CONSOLE,
            "VirtualSerialPort",
            "Com1Irq4",
            ("Com2Irq3",),
            only_if=("EmbeddedSerialPort", "Com2Irq3", "Disabled"),
        ),
        Need(CONSOLE, "SerialConsolePort", "Virtual", ("Auto",)),
        Need(CONSOLE, "SerialConsoleBaudRate", "BaudRate115200"),
    ),
    "Lenovo": (
        Need(TPM, "TrustedComputingGroup_TPMDevice", ON),
        Need(TPM, "TrustedComputingGroup_HideTPMfromOS", "No"),
        Need(BOOT_MODE, "BootModes_SystemBootMode", "UEFIMode"),
        Need(PXE, "NetworkStackSettings_NetworkStack", ON),
        Need(HTTP, "NetworkStackSettings_NetworkStack", ON),
        Need(PXE, "NetworkStackSettings_IPv4PXESupport", ON),
        Need(HTTP, "NetworkStackSettings_IPv4HTTPSupport", ON),
        Need(CONSOLE, "DevicesandIOPorts_COMPort1", ON),
        Need(CONSOLE, "DevicesandIOPorts_ConsoleRedirection", ON),
        Need(CONSOLE, "DevicesandIOPorts_SerialPortSharing", ON),
        Need(CONSOLE, "DevicesandIOPorts_SerialPortAccessMode", "Shared", ("Dedicated",)),
    ),
    "Supermicro": (
        Need(TPM, "SecurityDeviceSupport", ON),
        Need(TPM, "SHA256PCRBank", ON),
        Need(TPM, "StorageHierarchy", ON),
        Need(TPM, "EndorsementHierarchy", ON),
        Need(BOOT_MODE, "BootModeSelect", "UEFI", ("DUAL", "Dual")),
        Need(PXE, "NetworkStack", ON),
        Need(HTTP, "NetworkStack", ON),
        Need(PXE, "IPv4PXESupport", ON),
        Need(HTTP, "IPv4HTTPSupport", ON),
        Need(CONSOLE, "SerialPort2Attribute", "SOL"),
        Need(CONSOLE, "ConsoleRedirection", ON, only_last=True),  # The first is for the port on the chassis.
    ),
}
# By the start of what a BMC gives as the manufacturer, in lower case.
NAMES = {
    "dell": "Dell",
    "hpe": "HPE",
    "hewlett": "HPE",
    "lenovo": "Lenovo",
    "supermicro": "Supermicro",
    "super micro": "Supermicro",
}


def make_of(model: str | None) -> str:
    return next((make for start, make in NAMES.items() if (model or "").lower().startswith(start)), "")
