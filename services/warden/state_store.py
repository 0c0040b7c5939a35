"""Holds the warden's state, and stores it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from .host import Refused, write
from .model import Settings, State


class StateStore:
    """What the disk will not take is kept in a file in memory, which outlasts the warden but not the gateway."""

    def __init__(self, settings: Settings) -> None:
        self._path, self._unsaved = settings.state, settings.run / "unsaved.json"
        newest = next((path for path in (self._unsaved, self._path) if path.exists()), None)
        self._put(State.model_validate_json(newest.read_bytes()) if newest else State())
        self._lock = threading.Lock()
        self.trouble = ""  # why the disk is behind

    def _put(self, state: State) -> None:
        state.format = 2
        self.stored, self.state = state, state.in_force()

    def _save(self, state: State) -> None:
        write(self._path, state.model_dump_json(indent=1).encode(), 0o600)
        self._unsaved.unlink(missing_ok=True)
        self.trouble = ""

    @contextmanager
    def changing(self) -> Iterator[State]:
        """Make a controller's change. It is stored before it is in force, so that a reboot cannot undo it."""
        with self._lock:
            state = self.stored.model_copy(deep=True)
            yield state
            if state != self.stored:
                self._save(state)
                self._put(state)

    @contextmanager
    def noting(self, enforce: Callable[[], None] = lambda: None) -> Iterator[State]:
        """Note what has happened. It is enforced first and stored second, and holds even if it cannot be stored."""
        with self._lock:
            state = self.stored.model_copy(deep=True)
            yield state
            self._put(state)
            enforce()
            with suppress(OSError):
                write(self._unsaved, state.model_dump_json().encode(), 0o600)
            self._try_saving()

    def _try_saving(self) -> None:
        try:
            self._save(self.stored)
        except OSError as error:
            self.trouble = str(error.strerror)

    def catch_up(self) -> None:
        """Try again to store what the disk did not take."""
        with self._lock:
            if self.trouble or self._unsaved.exists():
                self._try_saving()
        if self.trouble:
            raise Refused(self.trouble)
