"""Teams' records of their enclaves, which only their admins can read, and whose turn it is to change one.

docs/formats.md describes the object. Only one warden writes to a pool, so a lock makes each change a compare-and-swap.
"""

import base64
import threading
import time
from typing import Annotated, Any, Literal

import rados
from pydantic import Field, StringConstraints

from .. import answers
from ..host import Refused
from ..model import Model, Name
from .ceph import Ceph, entries, remove_object

OBJECT = "bolted.records"
TURN_SECONDS = 90

Part = Literal["record", "allowlist"]


class Turn(Model):
    format: Literal[1] = 1
    token: str
    holder: str
    renewed: float


def _value(pool: Any, key: str) -> bytes:
    """No key is the start of another, since each ends in a slash."""
    return next((value for _, value in entries(pool, OBJECT, key)), b"")


def _change(pool: Any, values: dict[str, bytes], removed: tuple[str, ...] = ()) -> None:
    with rados.WriteOpCtx() as writing:
        if values:
            pool.set_omap(writing, tuple(values), tuple(values.values()))
        if removed:
            pool.remove_omap_keys(writing, removed)
        pool.operate_write_op(writing, OBJECT)


def _turn(pool: Any, name: str) -> Turn | None:
    text = _value(pool, f"turn/{name}/")
    return Turn.model_validate_json(text) if text else None


def _check_turn(pool: Any, name: str, token: str) -> None:
    if not (turn := _turn(pool, name)) or turn.token != token:
        raise Refused(f"this run fell silent for too long, and another has had its turn on {name}: run it again")


def _remove(pool: Any, keys: tuple[str, ...]) -> None:
    """The object goes with its last keys, in one step, so that no crash leaves it empty."""
    if any(key not in keys for kind in ("turn/", "number/") for key, _ in entries(pool, OBJECT, kind)):
        _change(pool, {}, keys)
    else:
        remove_object(pool, OBJECT)


class Records:
    """All are keys of one object. Ceph lets those change even in a pool that is over its quota."""

    def __init__(self, ceph: Ceph) -> None:
        self._ceph, self._lock = ceph, threading.Lock()

    def records(self) -> dict[str, int]:
        """Return the number of each record's latest version, by its enclave's name and id."""
        with self._ceph.pool() as pool:
            return {key.split("/")[1]: int(number) for key, number in entries(pool, OBJECT, "number/")}

    def record_read(self, key: Name, part: Part) -> str:
        """Return it in base64, or "" if there is none."""
        with self._ceph.pool() as pool:
            return base64.b64encode(_value(pool, f"{part}/{key}/")).decode()

    def record_write(
        self, key: Name, token: Name, follows: int, number: int, split: Annotated[int, Field(gt=0)], data: bytes
    ) -> None:
        """Replace the version that it `follows`. What `data` has past `split` replaces the allowlist too."""
        with self._lock, self._ceph.pool() as pool:
            _check_turn(pool, key.rpartition(".")[0], token)
            if int(_value(pool, f"number/{key}/") or 0) not in (follows, number):
                raise Refused(f"Ceph has a later record of {key} than this run has seen: run it again")
            parts = {"number": str(number).encode(), "record": data[:split], "allowlist": data[split:]}
            _change(pool, {f"{part}/{key}/": value for part, value in parts.items() if value})

    def record_delete(self, key: Name, token: Name) -> None:
        with self._lock, self._ceph.pool() as pool:
            _check_turn(pool, key.rpartition(".")[0], token)
            _remove(pool, tuple(f"{part}/{key}/" for part in ("number", "record", "allowlist")))

    def turn_take(
        self, name: Name, token: Name, holder: Annotated[str, StringConstraints(max_length=200)]
    ) -> answers.Turn:
        """Give a run the turn, unless another has it and has renewed it lately."""
        with self._lock, self._ceph.pool() as pool:
            turn, now = _turn(pool, name), time.time()
            if (
                turn and turn.token != token and abs(now - turn.renewed) < TURN_SECONDS
            ):  # The clock may have been ahead.
                return {"is_ours": False, "holder": turn.holder}
            _change(pool, {f"turn/{name}/": Turn(token=token, holder=holder, renewed=now).model_dump_json().encode()})
        return {"is_ours": True, "holder": holder}

    def turn_renew(self, name: Name, token: Name) -> bool:
        """Say whether the run still has its turn. One that has expired is still its own until another takes it."""
        with self._lock, self._ceph.pool() as pool:
            if not (turn := _turn(pool, name)) or turn.token != token:
                return False
            _change(
                pool, {f"turn/{name}/": turn.model_copy(update={"renewed": time.time()}).model_dump_json().encode()}
            )
        return True

    def turn_end(self, name: Name, token: Name) -> None:
        with self._lock, self._ceph.pool() as pool:
            if (turn := _turn(pool, name)) and turn.token == token:
                _remove(pool, (f"turn/{name}/",))
