"""The event logs that are stored beside a node's baselines. Each counts only where it replays to a baseline's value."""

import base64
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ..client.site import Site
from ..judge.explain import Logs
from ..judge.policy import Baseline

# For one node. In base64, they leave room for the rest of an enrolment in one request.
MAX_TOTAL = 384 << 10
MAX_LOGS = 17  # the most baselines that a node can have, and a candidate


def fetch(site: Site, node: str) -> list[bytes]:
    return decode(site.service.logs(node))


def encode(logs: Iterable[bytes]) -> list[str]:
    return [base64.b64encode(log).decode() for log in logs]


def decode(texts: object) -> list[bytes]:
    logs = []
    for text in texts[:MAX_LOGS] if isinstance(texts, list) else []:
        with suppress(ValueError, TypeError):
            logs.append(base64.b64decode(text, validate=True))
    return logs if sum(map(len, logs)) <= MAX_TOTAL else []


def parsed(baselines: Iterable[Mapping[str, object]]) -> list[Baseline]:
    return [Baseline.parse(one, "a published baseline") for one in baselines]


def needed(logs: Iterable[bytes], baselines: Iterable[Baseline]) -> list[bytes]:
    """Those that account for a PCR of these baselines that no earlier one does, as far as there is room."""
    wanted, kept, room = {pair for one in baselines for pair in one.pcrs.items()}, list[bytes](), MAX_TOTAL
    for log in logs:
        if len(log) <= room and len(kept) < MAX_LOGS:
            known = Logs([log])
            if told := {pair for pair in wanted if known.history(*pair)}:
                wanted, room = wanted - told, room - len(log)
                kept.append(log)
    return kept
