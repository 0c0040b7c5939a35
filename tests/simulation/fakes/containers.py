"""podman on a member, and the early userspace's part in running containers."""

import io
import json
import tarfile

from support.node import sha256


class Containers:
    def __init__(self, system):
        self._system, self._images = system, {}
        self.lacks, self.grants, self.certificates = [], {}, {}

    def carry_out(self, command, stdin):
        """Return the status and output of one of the controller's commands."""
        if "command -v" in command:
            return 0, "\n".join(self.lacks)
        if command.endswith(" converge"):
            self.grants = {one["name"]: one for one in json.loads(stdin)}
            for one in self.grants.values():
                self._system.measure(one["command"][0], self._images[one["image"]])
            return 0, ""
        if command.startswith("podman load"):
            with (
                tarfile.open(fileobj=io.BytesIO(stdin)) as saved,
                tarfile.open(fileobj=saved.extractfile("layer.tar")) as layer,
            ):
                self._images[sha256(saved.extractfile("config.json").read()).hex()] = layer.extractfile("serve").read()
        return int(command.rpartition(":")[2] not in self._images), ""

    def uses(self, volume_path):
        return any(one["data"] and volume_path.endswith(f"/{name}") for name, one in self.grants.items())
