"""Which free nodes an enclave may take."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ... import values
from ...airlock import hardware
from ...airlock.tenant_trust import Consent
from ...client.federation import HOME, Federation, lender
from ...client.isolation import Node
from ...errors import counted
from . import encrypted_memory
from .groups import Group
from .spec import Spec


@dataclass(frozen=True)
class Pool:
    spec: Spec
    nodes: Mapping[str, Node]
    consent: Consent | None = None
    quotas: Mapping[str, int] = field(default_factory=dict)  # of nodes, at each site that sets one
    last: Collection[str] = ()  # nodes to take only for want of others
    label_quotas: Mapping[tuple[str, str], int] = field(default_factory=dict)  # by site and label

    @classmethod
    def of(
        cls,
        service: Federation,
        spec: Spec,
        nodes: Mapping[str, Node],
        consent: Consent | None,
        last: Collection[str] = (),
    ) -> "Pool":
        terms = {site: one.caller() for site, one in service.up().items()}
        quotas = {site: one.max_nodes for site, one in terms.items() if one.max_nodes is not None}
        by_label = {(site, label): most for site, one in terms.items() for label, most in one.max_labelled.items()}
        return cls(spec, nodes, consent, quotas, last, by_label)

    def _within_label_quotas(self, name: str, taken: Collection[str]) -> bool:
        site, labels = lender(name), self.nodes[name].counted_by
        nodes = self.nodes.items() if labels else ()
        held = [one for other, one in nodes if (one.mine or other in taken) and lender(other) == site]
        return all(
            sum(label in one.counted_by for one in held) < self.label_quotas.get((site, label), len(self.nodes))
            for label in labels
        )

    def _obstacles(self, group: Group) -> dict[str, str]:
        """Return each node that the group allows, best first, with why it cannot be taken or an empty string."""
        spec, nodes = self.spec, self.nodes
        tenant_policy, last_nic = spec.tenant_policy, max((network["nic"] for network in spec.networks), default=1)

        def obstacle(name: str, node: Node) -> str:
            if node.state != "free":
                return "not free"
            if lacking := hardware.misfit(group.select, node.hardware, node.labels, node.macs):
                return f"it does not fit {group.variable('select')} in {lacking}"
            if last_nic > (1 if node.bonded else len(node.macs)):
                return f"it has no NIC {last_nic} of its own for enclave_networks"
            if spec.profile != "open" and not (node.ek and node.baselines):
                return "the policy is incomplete: no baseline is published for it"
            if tenant_policy and not any(map(tenant_policy.accepts, node.baselines)):
                return "your policy is wrong: enclave_policy accepts none of its published baselines"
            memory, from_flash = node.hardware.get("memory_encryption"), bool(node.hardware.get("from_flash"))
            if unencrypted := encrypted_memory.objection(spec, memory, from_flash):
                return unencrypted
            if spec.scratch and not node.hardware.get("disks"):
                return "it has no local disk for enclave_scratch"
            return self.consent.objection(name, node) if self.consent else ""

        named = group.placement
        if len(named) > group.nodes:
            named = sorted(named, key=lambda name: not (name in nodes and nodes[name].waiting))
        allowed = named or sorted(
            (name for name, node in nodes.items() if not node.by_name_only and lender(name) in (HOME, *spec.borrow)),
            key=lambda name: (lender(name), not nodes[name].waiting, values.natural(name)),
        )
        return {
            name: obstacle(name, nodes[name]) for name in sorted(allowed, key=self.last.__contains__) if name in nodes
        }

    def assign(self, needs: Mapping[str, int]) -> dict[str, str]:
        """Choose as many nodes as the groups need and can have. Return each node with its group.

        A group gives up a node that another needs if it can do with a different one.
        """
        options = {
            group: [name for name, why in self._obstacles(self.spec.group(group)).items() if not why] for group in needs
        }
        unseen = {group: iter(names) for group, names in options.items()}
        held = Counter(lender(name) for name, node in self.nodes.items() if node.mine)
        taken: dict[str, str] = {}

        def grow(group: str, asked: set[str]) -> bool:
            for name in unseen[group]:
                has_room = held[lender(name)] < self.quotas.get(lender(name), len(self.nodes))
                if name not in taken and has_room and self._within_label_quotas(name, taken):
                    taken[name] = group
                    held[lender(name)] += 1
                    return True
            asked.add(group)
            for name in options[group]:
                if name in taken and taken[name] not in asked and grow(taken[name], asked):
                    taken[name] = group
                    return True
            return False

        for group, count in needs.items():
            while count > 0 and grow(group, set()):
                count -= 1
        return taken

    def shortage(self, needs: Mapping[str, int]) -> str:
        """Return why the groups cannot have that many more nodes, or an empty string."""
        needed, got = sum(needs.values()), Counter(self.assign(needs).values())
        if got.total() >= needed:
            return ""
        if not self.spec.borrow and HOME in self.quotas:
            total = needed + sum(node.mine and not lender(name) for name, node in self.nodes.items())
            if total > self.quotas[HOME]:
                return (
                    f"the project would have {counted(total, 'node')}, and its quota is {self.quotas[HOME]}: "
                    "lower enclave_nodes, release another enclave, or ask the provider"
                )
        group = self.spec.group(next(name for name, count in needs.items() if got[name] < count))
        telling = [
            f"{name}: {why}"
            for name, why in self._obstacles(group).items()
            if why and (group.placement or self.nodes[name].state == "free")
        ]
        limits = [
            f"The quota at {site or self.spec.site} is {counted(most, 'node')}" for site, most in self.quotas.items()
        ]
        return "\n".join([
            f"too few free nodes: {self.spec.name} needs {counted(needed, 'more node')}, and {got.total()} can be "
            f"taken. Lower {group.variable('nodes')}, widen {group.variable('placement')}, or ask the provider.",
            *telling[:10], *(limits if self.spec.borrow else []),
            *(f"The quota of nodes with {label} is {most}" for (_, label), most in self.label_quotas.items()),
        ])  # fmt: skip
