"""Keeps the stored state, and makes the gateway match it."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from ..host import Refused, write
from ..model import Settings, State
from . import boot, exports, filers, firewall, ports, site_links, tunnels


class Reconciler:
    """Each part has a lock of its own and reads the latest state, so one that hangs holds up no other."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.stored = State.model_validate_json(settings.state.read_bytes()) if settings.state.exists() else State()
        self.state = self.stored.in_force()
        self._changing = threading.Lock()
        self._served: set[str] = set()
        self._unexported: dict[str, Refused] = {}
        self._parts: dict[str, Callable[[], None]] = {
            "exports": self._exports,
            "lines": lambda: site_links.apply(settings, self.state),
            "ports": lambda: ports.apply(settings, self.state.links(settings.airlock_subnet)),
            "tunnels": lambda: tunnels.apply(settings, self.state),
            "boot": lambda: boot.apply(settings, self.state),
            "firewall": lambda: firewall.apply(self.state, self._served),
            "filers": lambda: filers.apply(settings, self.state),
        }
        self._locks = {name: threading.Lock() for name in self._parts}
        self.trouble: dict[str, str] = {}  # by part

    def _exports(self) -> None:
        """Take away before giving."""
        state = self.state
        try:
            kept = exports.close_unwanted(state)
        except Refused:
            self._served = set()
            raise
        self._served = {target.disk for target in kept}
        self._served, self._unexported = exports.open_missing(self._settings, state, kept)

    def apply_part(self, name: str) -> str:
        """Return what went wrong, or ""."""
        with self._locks[name]:
            try:
                self._parts[name]()
                self.trouble.pop(name, None)
            except (Refused, OSError) as error:
                self.trouble[name] = str(error)
            return self.trouble.get(name, "")

    def insist(self, name: str) -> None:
        if error := self.apply_part(name):
            raise Refused(error)

    def apply(self, disks: Collection[str] | None = None) -> None:
        """Apply every part. If `disks` are given, a failure to export any other disk is not raised."""
        while True:
            state = self.state
            errors = [error for name in self._parts if (error := self.apply_part(name))]
            # If another's change came in between, a later part may have needed what an earlier one had yet to make.
            if not errors or self.state is state:
                break
        errors += [str(error) for disk, error in self._unexported.items() if disks is None or disk in disks]
        if errors:
            raise Refused("; ".join(errors))

    @contextmanager
    def changing(self, urgent: Callable[[], None] | None = None) -> Iterator[State]:
        """A change is stored before it is in force, so that a reboot cannot undo it.

        One that is `urgent` is in force first, and that is called, since it must not wait on the gateway's disk.
        """
        with self._changing:
            state = self.stored.model_copy(deep=True)
            yield state
            if urgent:
                self.stored, self.state = state, state.in_force()
                urgent()
            write(self._settings.state, state.model_dump_json(indent=1).encode(), 0o600)
            self.stored, self.state = state, state.in_force()
