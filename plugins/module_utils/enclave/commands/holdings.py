"""Lists a project's enclaves, and deletes the disks of one whose keys are lost."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ... import check_mode, text, values
from ...client.site import Site
from ...errors import BoltedError, counted, printable
from .. import destruction
from ..state import record
from ..team import shared_record

ENDINGS = ("release", "reject", "abandon", "reclaim", "moved on", "take refused")


class History:
    """What the site's log says of each name that enclaves have had."""

    def __init__(self, site: Site) -> None:
        self._spans: dict[str, list[tuple[float, float]]] = defaultdict(list)  # when it had a node, from and until
        self._networks: dict[str, list[dict[str, Any]]] = defaultdict(list)
        taken: dict[str, tuple[str, float]] = {}
        project = site.service.caller().project
        for entry in (one for one in site.service.log() if one["project"] == project):
            if entry["action"] == "add network":
                self._networks[entry["subject"]].append(entry)
            elif entry["action"] == "take":
                taken[entry["subject"]] = entry["detail"], entry["time"]
            elif entry["action"] in ENDINGS and entry["subject"] in taken:
                name, began = taken.pop(entry["subject"])
                self._spans[name].append((began, entry["time"]))
        for node, view in site.service.nodes().items():
            if view.mine and node in taken:
                self._spans[taken[node][0]].append((taken[node][1], time.time()))

    def of(self, name: str, since: float, until: float) -> dict[str, Any]:
        """The times tell an enclave from its namesakes."""
        first = next((one for one in self._networks[name] if since <= one["time"] < until), None)
        seconds = sum(end - start for start, end in self._spans[name] if since <= start < until)
        person = first and printable(first["person"]).partition("/")[2]
        return {"node_hours": round(seconds / 3600, 2), "made": first and first["time"], "made_by": person}


def _own_keys() -> set[str]:
    """Return the name and id of each enclave that this controller has, and the bare name of one that it cannot read."""
    found = set()
    for name in record.names():
        try:
            found.add(record.load(name).ceph_name)
        except BoltedError:
            found.add(name)
    return found


def _name(disks: Iterable[str]) -> str:
    """Release 0.1.0 left no memo, so an enclave that it abandoned is known only by its members' names."""
    return min(disks).split(".")[1].rpartition("-")[0]


def _id(disk: str) -> str:
    return "".join(disk.split(".")[2:3])


def listing(site: Site) -> list[dict[str, Any]]:
    memos, teams, own = site.warden.memos(), site.warden.records(), _own_keys()
    known = {f"{name}.{one['key'][:8]}": one for name, one in site.warden.holdings().items()}
    made = {key: one["made"] for key, one in memos.items()} | {key: one["made"] for key, one in known.items()}
    disks = defaultdict[str, dict[str, int]](dict)
    for disk, size in site.warden.disk_sizes().items():
        disks[_id(disk)][disk] = size
    names = {short: _name(found) for short, found in disks.items()}
    names |= {key[-8:]: key[:-9] for key in (*(key for key in own if key[-8:] in disks), *made, *teams)}
    history, found = History(site), []
    for short, name in sorted(names.items(), key=lambda pair: pair[::-1]):
        key = f"{name}.{short}"
        members, began = known[key]["members"] if key in known else {}, made.get(key, 0)
        later = [when for other, when in made.items() if other[:-9] == name and when > began]
        is_kept = key in known or (key in memos and memos[key]["holds_name"])
        found.append({
            "name": name, "id": short,
            "state": "running" if any(members.values()) else "parked" if is_kept else "abandoned",
            "keys": "team" if key in teams else "here" if {key, name} & own else "elsewhere",
            "members": [{"name": member, "node": node} for member, node in members.items()],
            "disks": [{"name": disk, "size": size} for disk, size in sorted(disks[short].items())],
            "storage": sum(disks[short].values()) + (known[key]["share_bytes"] if key in known else 0),
            **history.of(name, began, min(later, default=float("inf"))),
        })  # fmt: skip
    return found


def lines(enclaves: list[dict[str, Any]]) -> list[str]:
    rows = [["ENCLAVE", "STATE", "MEMBERS", "STORAGE", "NODE-HOURS", "MADE BY", "MADE", "KEYS"]]
    for one in enclaves:
        placed = sum(bool(member["node"]) for member in one["members"])
        rows.append([
            one["name"], one["state"], f"{placed} of {len(one['members'])}", text.gibibytes(one["storage"]),
            f"{one['node_hours']:g}", one["made_by"] or "-", text.moment(one["made"]) if one["made"] else "-",
            one["keys"],
        ])  # fmt: skip
    lost = [one for one in enclaves if one["state"] == "abandoned" and one["keys"] != "here"]
    disks = [[disk["name"], text.gibibytes(disk["size"]), one["name"]] for one in lost for disk in one["disks"]]
    if not disks:
        return text.table(rows)
    heading = "If nobody has the keys of these disks, delete each with disk_delete -e disk_delete_names=DISK"
    return [*text.table(rows), heading, *text.table([["DISK", "SIZE", "ENCLAVE"], *disks])]


def _has_keys(site: Site, enclave: Mapping[str, Any]) -> bool:
    key = f"{enclave['name']}.{enclave['id']}"
    return bool(enclave["keys"] == "here" or (enclave["keys"] == "team" and shared_record.can_open(site, key)))


def _check_is_lost(site: Site, disk: str, enclave: Mapping[str, Any]) -> None:
    name = enclave["name"]
    if _has_keys(site, enclave):
        raise BoltedError(f"you have the keys of {disk}: delete it with enclave_release -e enclave_delete_disks={name}")
    if enclave["state"] != "abandoned":
        raise BoltedError(
            f"{disk} belongs to {name}, whose keys a colleague may have. If they are lost, first run enclave_release "
            f"-e enclave_name={name} -e enclave_abandon={name}. Nothing was deleted"
        )


def delete_lost(site: Site, named: Collection[str]) -> bool:
    """What Ceph keeps about an enclave goes with its last disk."""
    enclaves = listing(site)
    owners = {disk["name"]: one for one in enclaves for disk in one["disks"]}
    for disk in named:
        if disk in owners:
            _check_is_lost(site, disk, owners[disk])
        else:
            site.say(f"{printable(disk)}: there is no such disk; {values.suggest(disk, owners)}")
    due = [disk for disk in named if disk in owners and not check_mode.skips(f"delete {disk}, with its snapshots")]
    for disk in sorted(due, key=lambda one: not one.endswith(".copy")):  # A copy holds a snapshot of its disk.
        site.say(f"Deleted {disk}, with {counted(len(destruction.delete_lost_disk(site, disk, named)), 'snapshot')}")
    emptied = [one for one in enclaves if one["disks"] and all(disk["name"] in due for disk in one["disks"])]
    emptied += [
        one
        for one in enclaves
        if _was_half_forgotten(site, one, named) and not check_mode.skips(f"forget {one['name']}, which has no disk")
    ]
    for one in emptied:
        _forget(site, one["name"], f"{one['name']}.{one['id']}", one["keys"] == "team")
    return bool(due or emptied)


def _was_half_forgotten(site: Site, enclave: Mapping[str, Any], named: Collection[str]) -> bool:
    """Say whether a run with these names has ended after it deleted the enclave's last disk."""
    is_named = any(_id(disk) == enclave["id"] for disk in named)
    return is_named and not enclave["disks"] and enclave["state"] == "abandoned" and not _has_keys(site, enclave)


def _forget(site: Site, name: str, key: str, is_a_teams: bool) -> None:
    """The key is the turn's token, and the memo goes last, so that a second run can finish this."""
    if is_a_teams and site.warden.turn_take(name, key, "disk_delete")["is_ours"]:
        site.warden.record_delete(key, key)
    site.warden.turn_end(name, key)
    site.warden.memo_delete(key)
