"""What enclave_require_memory_encryption asks of a node, and of the kernel that it launches."""

from ...judge.memory import NAMES, SME
from .spec import Spec

# kexec leaves the initrd, and so the member's keys, in pages that SME does not cover. The last two overwrite those.
SME_ARGUMENTS = "mem_encrypt=on memtest=1 init_on_free=1"


def objection(spec: Spec, answer: object, from_flash: bool = False) -> str:
    """Return why a node with this answer will not do, or an empty string."""
    if str(answer) not in NAMES and spec.require_memory_encryption is None and not from_flash:
        return (
            "it has neither memory encryption nor LinuxBoot in flash, so whoever holds its BMC could read its keys "
            "after a reset. To accept that, set enclave_require_memory_encryption: false"
        )
    if not spec.require_memory_encryption:
        return ""
    if str(answer) not in NAMES:
        return "it has no memory encryption on, which enclave_require_memory_encryption needs"
    if answer == SME and spec.launch:  # there is no early userspace to stop a kernel that does not use it
        return "it has only AMD SME, and enclave_require_memory_encryption needs TME or TSME with enclave_launch"
    return ""


def up_to_the_kernel(spec: Spec, answer: str) -> bool:
    return spec.require_memory_encryption is not False and answer == SME
