"""Histories: a seed picks one step after another, each from what is possible at that moment."""

import random
from typing import NamedTuple

from . import layout
from .controller import public_keys
from .simulation import Fault, simulation
from .variables import settings

# Each enclave's people, its most nodes, and the profiles that it may have.
ENCLAVES = {
    "a": (("ann", "bob"), 3, ("watched", "watched", "encrypted", "encrypted", "attested")),
    "b": (("ann", "bob"), 2, ("open", "attested", "watched")),
    "c": (("cat",), 2, ("sealed", "sealed", "attested", "open")),
}
SNAPSHOTS = ("monday", "friday")
# Where a fault can strike in a run, each with about how many such edges a run has.
EDGES = {
    "": 250, "write enclave": 30, "wrote enclave": 30, "ask warden set": 10, "hear warden": 25, "hear service POST": 5,
    "ask service": 20, "hear agent": 12, "ssh": 8, "ceph": 4, "switch": 8, "bmc": 3, "tgt": 3, "state.json": 14,
}  # fmt: skip
STORAGE_EDGES = {"": 50, "ceph": 4}


class Step(NamedTuple):
    """A call of one of Simulation's methods. It prints as that call, ready for a test."""

    method: str
    arguments: tuple = ()
    options: dict = {}  # noqa: RUF012

    def __str__(self):
        parts = [*map(repr, self.arguments), *(f"{key}={value!r}" for key, value in self.options.items())]
        return f"site.{self.method}({', '.join(parts)})"

    def take(self, site):
        return getattr(site, self.method)(*self.arguments, **self.options)


def _step(method, *arguments, **options):
    return Step(method, arguments, {key: value for key, value in options.items() if value})


class Chooser:
    """Picks the steps of one history. Each history has its own mix, so that rare steps meet each other in some."""

    def __init__(self, seed, site):
        self._random, self._site = random.Random(seed), site
        chance = self._random
        names = chance.choice(("a", "a", "c", "ab", "ac", "ac"))
        self._profiles = {name: chance.choice(ENCLAVES[name][2]) for name in names}
        self._teams = {name for name in names if chance.random() < 0.3}
        self._with_volumes = {name for name in names if chance.random() < 0.4}
        self._projects = sorted({layout.PEOPLE[ENCLAVES[name][0][0]] for name in names})
        self._fault_rate = chance.choice((0.1, 0.3, 0.5))
        usual = {
            self._create: 12, self._status: 8, self._reboot: 3, self._release: 3, self._delete: 1, self._abandon: 1,
            self._snapshot: 6, self._restore: 4, self._together: 1, self._fetch_keys: 6, self._loosen_key: 1,
            self._intrude: 5, self._member_trouble: 4, self._fail: 10, self._kill: 4, self._wait: 3,
            self._rebuild_gateway: 3, self._back_up: 2, self._restore_service: 2, self._provider: 2,
            self._end_leases: 1, self._roll_back: 2,
            self._use_local_disks: 6, self._own_reboot: 3, self._rescue: 3, self._unattended: 3,
        }  # fmt: skip
        self._weights = {kind: weight * chance.choice((0, 1, 1, 2)) for kind, weight in usual.items()}
        self._weights[self._create] = usual[self._create]
        self._is_paired, self._is_hosted = seed % 4 == 3, seed % 4 == 1
        self._is_warm = seed % 3 == 2
        self._weights[self._guest] = 14 * (seed % 5 == 4)

    def next(self):
        chance, failed = self._random, sorted(self._site.failed)
        if self._is_paired and not self._site.site.is_paired:
            return _step("pair_switches")
        if self._is_hosted and not self._site.site.hosting:
            return _step("host_gateways")
        if self._is_warm and not self._site.site.service.description.warm_nodes:
            return _step("keep_waiting", 2)
        if failed and chance.random() < 0.25 * len(failed):
            return _step("mend", chance.choice(failed))
        if failed and chance.random() < 0.2:
            return self._wait()
        while True:
            (kind,) = chance.choices(list(self._weights), list(self._weights.values()))
            self._name = chance.choice(list(self._profiles))
            self._person = chance.choice(ENCLAVES[self._name][0])
            holders = [one for one in ENCLAVES[self._name][0] if self._record(one)]
            if not holders:
                return self._create()
            if self._name in self._teams:
                if kind == self._fetch_keys:
                    continue
            elif (
                self._person not in holders and kind not in (self._fetch_keys, self._abandon) and chance.random() < 0.9
            ):
                self._person = holders[0]
            if step := kind():
                return step

    def _record(self, person=None):
        return self._site.site.people[person or self._person].read(self._name, "enclave.json")

    def _members(self):
        return self._record()["members"] if self._record() else {}

    def _some_member(self):
        """A list of one member, or an empty one, which stands for all."""
        members = list(self._members())
        return [self._random.choice(members)] if members and self._random.random() < 0.6 else []

    def _forced(self, chance):
        return list(self._members()) if self._random.random() < chance else []

    def _part(self):
        chance, project = self._random, self._random.choice(self._projects)
        busy = [name for name, server in self._site.site.servers.items() if server.is_on and not server.host]
        node = chance.choice([*busy, "n1", "n2", chance.choice(list(layout.NODES))])
        if self._is_paired and chance.random() < 0.4:
            return f"reload {chance.choice(layout.SWITCHES)}"
        if self._is_hosted and chance.random() < 0.4:
            return f"{chance.choice(('reload', 'reload', 'switch'))} {chance.choice(layout.HOSTS)}"
        if self._is_warm and chance.random() < 0.1:
            return f"{chance.choice(('gateway', 'trunk'))} provider"
        return chance.choice((
            f"switch {chance.choice(layout.SWITCHES)}", f"bmc {node}", f"firmware {node}", "ceph", "service",
            f"gateway {project}", f"keylime {project}", f"trunk {project}", f"disk {project}", f"home {self._person}",
            f"quota {project}", f"clock {project}", f"reload {chance.choice(layout.SWITCHES)}",
            f"busy {node}", f"tpm {node}",
        ))  # fmt: skip

    def _fault(self, playbook):
        chance, project = self._random, layout.PEOPLE[self._person]
        if chance.random() > self._fault_rate:
            return None
        if playbook == "enclave_snapshot":  # which asks little of any part but these
            edges, others = STORAGE_EDGES, ("ceph", f"gateway {project}") * 2
        else:
            edges, others = EDGES, ("kill controller", "kill controller", "kill service", self._part())
        what = chance.choice(("kill controller", "kill controller", "kill warden", "lose answer", *others))
        at = chance.choice(list(edges))
        return Fault(what, at, 1 + int(edges[at] * chance.random() ** 2))

    def _run(self, playbook, **variables):
        return _step(
            "run",
            self._person,
            playbook,
            enclave_name=self._name,
            **variables,
            **self._team(),
            fault=self._fault(playbook),
        )

    def _team(self):
        return {"enclave_admins": public_keys(*ENCLAVES[self._name][0])} if self._name in self._teams else {}

    def _volumes(self, nodes):
        """Each of two volumes is with some member, with none, left out, or deleted."""
        if self._name not in self._with_volumes:
            return {}
        chance, entries, doomed = self._random, [], []
        for name in ("data", "logs"):
            size = (self._record() or {"volumes": {}})["volumes"].get(name, {}).get("size", 0) >> 20
            entry = {"name": name, "size": f"{max(size, 128) + chance.choice((0, 0, 0, 64))}M", "path": f"/{name}"}
            if name == "data" or chance.random() < 0.6:
                entries.append(
                    entry | {"member": chance.choice([None, *[f"{self._name}-{chance.randint(1, nodes)}"] * 5])}
                )
            elif chance.random() < 0.3:
                doomed.append(name)
        return {"enclave_volumes": entries, "enclave_delete_volumes": doomed}

    def _create(self):
        chance, members = self._random, self._members()
        replace = {name: chance.choice(("fresh", *one["snapshots"])) for name, one in members.items() if one["revoked"]}
        if members and chance.random() < 0.1:
            replace = {chance.choice(list(members)): chance.choice(("fresh", *SNAPSHOTS))}
        nodes = min(chance.choice((1, 1, 2, 2, 3)), ENCLAVES[self._name][1])
        arguments = self._person, self._name, nodes, self._profiles[self._name]
        return _step(
            "create",
            *arguments,
            enclave_replace=replace,
            **self._team(),
            **self._volumes(nodes),
            fault=self._fault("enclave_create"),
        )

    def _status(self):
        return self._run("enclave_status")

    def _unattended(self):
        return self._run("enclave_create", enclave_unattended=self._random.random() < 0.7)

    def _rescue(self):
        return (member := self._some_member()) and self._run("enclave_rescue", enclave_members=member)

    def _guest(self):
        members = [name for name, one in self._members().items() if one["node"] and not one["host"]]
        if not (members and self._profiles[self._name] in ("watched", "sealed")):
            return None
        member, state = self._random.choice(members), self._random.choice((None, None, None, "absent"))
        return _step("apply", self._person, "guest", member, name="vm", state=state, fault=self._fault("guest"))

    def _own_reboot(self):
        nodes = [one.server.name for one in self._site.site.systems()]
        return nodes and _step("reboot", self._random.choice(nodes))

    def _reboot(self):
        return self._run("enclave_reboot", enclave_members=self._some_member(), enclave_force_off=self._forced(0.2))

    def _release(self):
        return self._run("enclave_release", enclave_members=self._some_member(), enclave_force_off=self._forced(0.2))

    def _delete(self):
        return self._run("enclave_release", enclave_delete_disks=self._name)

    def _abandon(self):
        return self._run("enclave_release", enclave_abandon=self._name, enclave_force_off=self._forced(0.8))

    def _snapshot(self):
        action = self._random.choice((None, None, None, "delete"))
        return self._run(
            "enclave_snapshot", enclave_snapshot=self._random.choice(SNAPSHOTS), enclave_snapshot_action=action
        )

    def _restore(self):
        choices = [(name, snapshot) for name, one in self._members().items() for snapshot in one["snapshots"]]
        if not choices:
            return self._snapshot()
        member, snapshot = self._random.choice(choices)
        if self._members()[member]["node"] and self._random.random() < 0.3:
            return self._run("enclave_release", enclave_members=[member])
        return self._run(
            "enclave_snapshot", enclave_snapshot=snapshot, enclave_snapshot_action="restore", enclave_members=[member]
        )

    def _together(self):
        def command():
            self._name = self._random.choice(list(self._profiles))
            self._person = self._random.choice(ENCLAVES[self._name][0])
            if self._record() and self._random.random() < 0.6:
                variables = {"enclave_name": self._name, "enclave_members": self._some_member(), **self._team()}
                return self._person, self._random.choice(("enclave_reboot", "enclave_release")), variables
            return self._person, "enclave_create", settings(self._name, 2, self._profiles[self._name]) | self._team()

        return _step("together", command(), command(), order=self._random.randrange(100))

    def _fetch_keys(self):
        others = [one for one in ENCLAVES[self._name][0] if one != self._person and self._record(one)]
        return others and _step("fetch_keys", self._person, others[0], self._name)

    def _loosen_key(self):
        return _step("loosen_key", self._person, self._name)

    def _intrude(self):
        nodes = [one.server.name for one in self._site.site.systems() if one.member["watch"]]
        return nodes and _step("intrude", self._random.choice(nodes))

    def _member_trouble(self):
        nodes = [one.server.name for one in self._site.site.systems()]
        return nodes and _step(
            self._random.choice(("hang", "slow_down", "power_failure", "break_ssh")), self._random.choice(nodes)
        )

    def _use_local_disks(self):
        nodes = [one.server.name for one in self._site.site.systems() if one.server.disks]
        return nodes and _step("use_local_disks", self._random.choice(nodes))

    def _fail(self):
        return _step("fail", self._part())

    def _kill(self):
        return _step("kill", self._random.choice(("service", f"warden {self._random.choice(self._projects)}")))

    def _wait(self):
        return _step("wait", self._random.choice((20, 60)))

    def _rebuild_gateway(self):
        return _step("rebuild_gateway", self._person)

    def _back_up(self):
        return _step("back_up_service")

    def _restore_service(self):
        return _step("restore_service") if self._site.backup.exists() else self._back_up()

    def _provider(self):
        busy = [name for name, server in self._site.site.servers.items() if server.is_on and not server.host]
        if busy and self._random.random() < 0.4:
            return _step("run", "provider", "node_reclaim", node_reclaim_nodes=[self._random.choice(busy)])
        if self._random.random() < 0.2:
            node = self._random.choice(list(layout.NODES))
            return _step("run", "provider", "node_enrol", node_enrol_nodes=[node], fault=self._fault("node_enrol"))
        return _step("run", "provider", "node_recover", fault=self._fault("node_recover"))

    def _roll_back(self):
        parked = [name for name, one in self._members().items() if one["volume"] and not one["node"]]
        return parked and _step("roll_back_disk", self._person, self._name, self._random.choice(parked))

    def _end_leases(self):
        return _step("end_leases")


def explore(seed, length):
    """Run the history of a seed. Return its steps, and the breaches that it led to."""
    with simulation() as site:
        chooser, steps = Chooser(seed, site), []
        for _ in range(length):
            steps.append(chooser.next())
            steps[-1].take(site)
        steps.append(Step("converge"))
        site.converge()
        return steps, site.breaches


def replay(steps, show=None, until=None):
    """Return the breaches. `show` is given each step with its runs. A breach of the kind `until` ends the replay."""
    with simulation() as site:
        for step in steps:
            result = step.take(site)
            if show:
                show(step, [run for run in (result if isinstance(result, list) else [result]) if run])
            if any(breach.kind == until for breach in site.breaches):
                break
        return site.breaches
