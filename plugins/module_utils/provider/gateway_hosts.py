"""What an audit says of the gateway hosts."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..machines.status import Status, stranded

STATES = {
    "offline": "it is not in the cluster",
    "unfenced": "it is lost, and could not be fenced, so its gateways stay down. Once you have cut its power, run "
    "'stonith_admin --confirm' with its name on another gateway host",
}


def view(answers: Mapping[str, Mapping[str, Any]]) -> Status:
    """Return the cluster as the host that sees most of it does."""
    seen: list[Status] = [one["status"] for one in answers.values() if one.get("status")]
    return max(
        seen,
        key=lambda status: sum(one["state"] not in STATES for one in status["hosts"].values()),
        default=Status(hosts={}, gateways={}),
    )


def _problems(answers: Mapping[str, Mapping[str, Any]]) -> Iterator[tuple[str, str, bool]]:
    status = view(answers)
    for name, answer in answers.items():
        if not answer.get("status"):
            yield name, "it does not answer, or Pacemaker does not run on it", True
        elif not answer["filters"]:
            yield name, "the rules that confine its machines are gone: run 'systemctl restart bolted-machines'", True
    for name, host in status["hosts"].items():
        if host["state"] in STATES:
            yield name, STATES[host["state"]], True
        elif host["state"] == "drained":
            yield name, "it is drained", False
        elif not host["linked"]:
            yield name, "its trunk has no link, so it runs no gateway", True
        if not host["fenceable"]:
            yield name, "a device that fences it does not answer, so its gateways might not start elsewhere", True
        if left := stranded(status, name):
            yield name, f"if it were lost, no other host could take the gateway of {', '.join(left)}", False
    for name in (name for name, one in status["gateways"].items() if not one["host"]):
        yield f"the gateway of {name}", "it does not run: see 'crm_mon -1' on a gateway host", True


def findings(answers: Mapping[str, Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [
        {"subject": subject, "message": message, "fault": fault, "repairable": False}
        for subject, message, fault in _problems(answers)
    ]
