"""A disk in a server."""

from dataclasses import dataclass, field

SLOW_SECONDS = 600


@dataclass
class LocalDisk:
    name: str
    serial: str
    is_slow: bool = False  # it has no erase of its own
    size: int = 1 << 40
    data: set = field(default_factory=set)  # the projects that have written to it
    is_locked: bool = False

    def survey(self):
        return {"name": self.name, "model": "Disk", "serial": self.serial, "size": self.size}

    def erase(self, limit, sleep):
        """Return what the agent says of it afterwards."""
        if self.is_locked:
            return {"method": "", "error": "it cannot be written, and may be locked"}
        if self.is_slow and 0 < limit < SLOW_SECONDS:
            return {"method": "", "error": "it must be overwritten, which takes too long to wait for"}
        sleep(SLOW_SECONDS if self.is_slow else 0)
        self.data.clear()
        return {"method": "zeros" if self.is_slow else "ATA sanitize, cryptographic", "error": ""}
