"""Every action needs this library, so its absence is reported here, once."""

import sys

from ansible.errors import AnsibleError

try:
    from cryptography.hazmat.primitives.serialization import load_ssh_private_key  # noqa: F401
except ImportError:
    raise AnsibleError(
        f"bolted.metal needs the Python library cryptography: run '{sys.executable} -m pip install cryptography'"
    ) from None
