"""One container in an enclave's record."""

from dataclasses import dataclass, field
from typing import Any

VOLUMES = "/run/bolted-containers"  # as in the early userspace


@dataclass
class Container:
    name: str
    member: str
    number: int  # that no other on its member has
    archive: str  # where its image is on the controller
    image: str  # that image's id
    command: list[str]
    environment: dict[str, str]
    ports: list[str]
    volume: dict[str, str] | None  # its name and size, and its path in the container
    recipient: str
    secrets: dict[str, str] = field(repr=False)  # in base64

    @property
    def full_name(self) -> str:
        """As its certificate and the gateway's DNS have it."""
        return f"{self.name}.{self.member}"

    def volume_entries(self) -> list[dict[str, Any]]:
        """Its volume, if it has one, in the form of enclave_volumes."""
        if not self.volume:
            return []
        place = {"member": self.member, "path": f"{VOLUMES}/{self.name}", "encrypted": True}
        return [self.volume | place]
