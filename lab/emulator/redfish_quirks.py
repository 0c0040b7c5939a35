"""The ways in which real BMCs depart from the plain case, in the forms that their makers' message registries give."""

from collections import Counter
from collections.abc import Collection

from .redfish_documents import Json

Answer = tuple[int, Json | None]
MODE = "BootSourceOverrideMode"
TIMES = 2  # that a passing fault shows

QUIRKS = {
    "refuses-mode": "it refuses a boot override that has the mode with the target",
    "resets-mode": "an override with no mode sets legacy boot",
    "stays-legacy": "it keeps legacy boot, whatever it is told",
    "override-pending": "it takes the boot override only in the system's pending settings, as AMI's do",
    "no-licence": "its BIOS settings need a licence, as Supermicro's do",
    "no-settings-link": "its BIOS settings do not say where changes go",
    "in-place": "changes to its BIOS settings go to those settings themselves",
    "if-match": "a change needs the document's ETag",
    "if-match-any": "a change needs If-Match, and no document has an ETag",
    "success-as-error": "it reports success in the form of an error, as iLO does",
    "error-in-200": "it refuses changes with the status 200",
    "null-power": "it does not know the power for a while after each order, and at first",
    "in-post": "it refuses the first changes, since the server is in its self-test, as iLO does",
    "conflict": "it refuses the first power-on after a power-off, as iDRAC does",
    "paged": "its collections have one member on a page",
}


def error(status: int, name: str, text: str | None = None, *arguments: str) -> Answer:
    """iLO's messages have no text."""
    message = {"MessageId": name, "MessageArgs": list(arguments)} | (
        {"Message": text, "Severity": "Warning"} if text else {}
    )
    general = {"code": "Base.1.8.GeneralError", "message": "See ExtendedInfo for more information."}
    return status, {"error": general | {"@Message.ExtendedInfo": [message]}}


def refusal(quirks: Collection[str], left: Counter[str], method: str, path: str, body: Json) -> Answer | None:
    """Return the answer of a BMC that does not carry out this request. `left` counts down its passing faults."""
    boot = body.get("Boot", {})
    if "no-licence" in quirks and "/bios" in path:
        text = "Not licensed to perform this request. The following licenses DCMS were needed"
        return error(403, "SMC.1.0.OemLicenseNotPassed", text, "DCMS")
    if "error-in-200" in quirks and method != "GET":
        return error(200, "IDRAC.2.8.SYS405", "Unable to start the operation because system lockdown is enabled.")
    if "in-post" in quirks and method == "PATCH" and left["in-post"]:
        left["in-post"] -= 1
        return error(400, "iLO.2.18.UnableToModifyDuringSystemPOST")
    if "conflict" in quirks and body.get("ResetType") == "On" and left["conflict"]:
        left["conflict"] -= 1
        return error(409, "Base.1.8.ResourceInUse", "The resource is in use or in transition.")
    if "refuses-mode" in quirks and MODE in boot and len(boot) > 1:
        return error(400, "Base.1.8.PropertyValueNotInList", "The value is not in the list of acceptable values.", MODE)
    if "override-pending" in quirks and boot and not path.endswith("/sd"):
        return error(
            400, "Ami.1.0.OperationSupportedInFutureStateURI", "Boot properties have moved to FutureState URI."
        )
    return None
