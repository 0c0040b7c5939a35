"""Pack a service's code for its host."""

import importlib
import tempfile
from pathlib import Path
from typing import Any

from ansible import constants

from ..module_utils.errors import BoltedError
from ..module_utils.site import source
from ..modules.service_source import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        parts = source.ours(arguments["names"], arguments["files"])
        for name in arguments["collections"]:
            try:
                root = Path(importlib.import_module(f"ansible_collections.{name}").__path__[0])
            except ImportError:
                raise BoltedError(f"{name} is not installed: run 'ansible-galaxy collection install {name}'") from None
            parts |= {
                f"ansible_collections/{name.replace('.', '/')}/{part}": root / part for part in ("meta", "plugins")
            }
        with tempfile.NamedTemporaryFile(dir=constants.DEFAULT_LOCAL_TMP, suffix=".tar.gz", delete=False) as archive:
            archive.write(source.pack(parts))
        return {"changed": False, "path": archive.name}
