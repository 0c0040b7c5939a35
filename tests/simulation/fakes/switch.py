"""A switch as the isolation service sees it through the `switch` role, whose README describes the report."""

from typing import NamedTuple

from isolation.switch import Report, SwitchError


class Port(NamedTuple):
    """What one port passes. An uplink is a trunk."""

    mode: str = "shut"
    vlans: frozenset = frozenset()
    untagged: int | None = None
    channel: int | None = None


SHUT = Port()


class Switch:
    def __init__(self, name, edge=lambda what: None):
        self.name, self._edge = name, edge
        self.dead = False  # It cannot be reached, and its ports pass what they did.
        self.on_change = lambda: None
        self.ports = {}

    def vlans(self, port):
        return set(self.ports.get(port, SHUT).vlans)

    def untagged(self, port):
        return self.ports.get(port, SHUT).untagged

    def run(self, wanted, change):
        """Ports change one at a time, as on a switch with a command line. A port that is not named is left alone."""
        self._reach()
        goals = {name: self._goal(name, setting, wanted) for name, setting in wanted["ports"].items()}
        if change:
            for name, goal in goals.items():
                if self.ports.get(name, SHUT) != goal:
                    self._edge(f"switch {self.name} set {name}")
                    self._reach()
                    self.ports[name] = goal
                    self.on_change()
        return self._report(wanted, goals)

    def _reach(self):
        if self.dead:
            raise SwitchError(f"{self.name} cannot be reached")

    def _goal(self, name, setting, wanted):
        mode, vlans = setting["mode"], frozenset(setting["vlans"])
        if mode == "uplink":
            ours = set(wanted["pool"]) - self._foreign_vlans(wanted)
            return Port("trunk", (self.ports.get(name, SHUT).vlans - ours) | vlans)
        if not {"shut": not vlans, "access": len(vlans) == 1, "trunk": bool(vlans)}[mode]:
            raise SwitchError(f"a port cannot be {mode} with VLANs {sorted(vlans)}")
        return Port(mode, vlans, min(vlans) if mode == "access" else setting.get("native"), setting.get("channel"))

    def _foreign_vlans(self, wanted):
        """Return the pool's VLANs that a port which is not ours has untagged."""
        untagged = {port.untagged for name, port in self.ports.items() if name not in wanted["ports"]}
        return untagged.intersection(wanted["pool"])

    def _report(self, wanted, goals):
        pool, needed, foreign = set(wanted["pool"]), set(wanted["vlans"]), self._foreign_vlans(wanted)
        ports = {name: self.ports.get(name, SHUT) for name in goals}
        wrong = [name for name in goals if ports[name] != goals[name]]
        lacking = needed & foreign
        for name in wrong:
            if wanted["ports"][name]["mode"] == "uplink":
                lacking |= goals[name].vlans - ports[name].vlans
        present = foreign.union(*(port.vlans for port in ports.values()))
        return Report(
            differences=[f"{name} is {_say(ports[name])}, and should be {_say(goals[name])}" for name in wrong],
            outside=[
                f"{name} is not in the inventory, and carries the tenant VLANs {_listed(port.vlans & pool)}"
                for name, port in self.ports.items()
                if name not in goals and port.vlans & pool
            ],
            wrong=set(wrong),
            lacking=lacking,
            busy=(present & pool) - needed,
            carried={name: sorted(port.vlans) for name, port in ports.items()},
        )


def _listed(vlans):
    return ",".join(map(str, sorted(vlans))) or "none"


def _say(port):
    return "shut" if port == SHUT else f"{port.mode} {_listed(port.vlans)}"
