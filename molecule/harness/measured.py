"""What the lab's nodes measure when they boot."""

import json

from emulator.paths import FIRMWARE

# How Bolted explains the fault `firmware` on a light node.
ALTERED_LIGHT_FIRMWARE = (
    'event 1, text "light node firmware", logged as firmware version changed to text '
    '"light node firmware with an implant"'
)


def assert_booted_as_predicted(member):
    """`member` is a testinfra host on a QEMU node that booted the lab's firmware from its first boot option."""
    predicted = json.loads((FIRMWARE / "measurements.json").read_text())["pcrs"]
    read = {pcr: member.check_output(f"cat /sys/class/tpm/tpm0/pcr-sha256/{pcr}").lower() for pcr in ("4", "9", "11")}
    assert read == predicted, f"the TPM has {read}, and the build predicted {predicted}"
