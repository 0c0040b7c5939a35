"""An image as people really have them: the backports kernel, microcode, NIC firmware, and its own sshd_config."""

from . import controller
from .paths import CACHE

IMAGE = CACHE / "backports.img"
PACKAGES = "linux-image-amd64/backports intel-microcode amd64-microcode firmware-intel-misc"
SCRIPT = r"""#!/bin/sh
printf '%s\n' 'Port 2222' 'PermitRootLogin no' 'AllowGroups sudo' 'AuthorizedKeysFile /etc/ssh/keys/%u' \
    'UsePAM yes' > /etc/ssh/sshd_config
"""


def fill() -> None:
    if not IMAGE.exists():
        (script := IMAGE.with_suffix(".sh")).write_text(SCRIPT)
        settings = {"output": IMAGE, "packages": PACKAGES, "components": "non-free-firmware", "script": script}
        controller.playbook(None, "image_build", **{f"image_build_{key}": str(one) for key, one in settings.items()})
