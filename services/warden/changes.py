"""How a controller's request changes the stored state. Nothing here touches the gateway."""

from collections.abc import Collection
from ipaddress import IPv4Network
from typing import NamedTuple

from filer.order import MAX_FILERS

from .host import Refused
from .model import MAX_LINES, Airlock, Enclave, Lending, Memo, State


class Reserved(NamedTuple):
    """What the gateway needs for itself."""

    subnets: list[IPv4Network]
    ssh_port: int


def _vacate(state: State, vlans: Collection[int | None]) -> None:
    state.airlocks = {node: old for node, old in state.airlocks.items() if old.lender or old.vlan not in vlans}
    for enclave in state.enclaves.values():
        if enclave.vlan in vlans:
            enclave.vlan = None
    for lending in state.lendings.values():
        lending.vlans = [vlan for vlan in lending.vlans if vlan not in vlans]


def number_lines(state: State) -> None:
    """A line keeps its number for life, and its airlocks go with it."""
    wanted = [*state.lendings, *state.loans()]
    if len(wanted) > MAX_LINES:
        raise Refused(f"the gateway carries at most {MAX_LINES} loans: hand one back")
    state.lines = {name: number for name, number in state.lines.items() if name in wanted}
    for name in wanted:
        state.lines.setdefault(name, min(set(range(MAX_LINES + 1)) - set(state.lines.values())))
    state.airlocks = {
        node: one for node, one in state.airlocks.items() if not one.lender or f"{one.owner}.{one.lender}" in wanted
    }


def number_filers(state: State) -> None:
    wanted = [name for name, enclave in state.enclaves.items() if enclave.shares and enclave.vlan]
    if len(wanted) > MAX_FILERS:
        raise Refused(f"the gateway serves the shares of at most {MAX_FILERS} enclaves: release one")
    state.filers = {name: number for name, number in state.filers.items() if name in wanted}
    for name in wanted:
        state.filers.setdefault(name, min(set(range(MAX_FILERS + 1)) - set(state.filers.values())))


def set_lending(state: State, name: str, lending: Lending) -> None:
    if name in state.enclaves or state.lendings.get(name, lending).key != lending.key:
        raise Refused(f"the project has another enclave named {name} at this site")
    _vacate(state, lending.vlans)
    state.lendings[name] = lending
    number_lines(state)


def set_airlocks(state: State, owner: str, airlocks: dict[str, Airlock], subnet: IPv4Network) -> None:
    """Replace the owner's airlocks. Another's with the same node or VLAN is stale: the service has reused it."""
    for airlock in airlocks.values():
        if airlock.lender and f"{owner}.{airlock.lender}" not in state.lines:
            raise Refused(f"the gateway has no line to site {airlock.lender}: run enclave_create again")
    _vacate(state, {airlock.vlan for airlock in airlocks.values() if not airlock.lender})
    state.airlocks = {node: old for node, old in state.airlocks.items() if old.owner != owner} | airlocks
    state.macs += sorted({airlock.mac for airlock in airlocks.values()} - set(state.macs))
    if 4 * len(state.macs) > subnet.num_addresses:
        raise Refused(f"gateway_airlock_subnet {subnet} has no room for more nodes: widen it")


def other_keys(name: str) -> Refused:
    return Refused(f"enclave {name} was made with keys that this controller does not have: choose another enclave_name")


def stale_copy(name: str) -> Refused:
    return Refused(f"another controller has changed {name}, so this copy of its keys is stale: fetch the newer one")


def check_keys(state: State, name: str, enclave: Enclave, follows: Collection[str]) -> None:
    """`follows` are the revisions that the controller's record has come through."""
    if name in state.enclaves and state.enclaves[name].key != enclave.key:
        raise other_keys(name)
    if name in state.enclaves and state.enclaves[name].revision not in (enclave.revision, *follows):
        raise stale_copy(name)
    if name in state.lendings:
        raise Refused(f"an enclave named {name} at another site borrows from this one: choose another enclave_name")


def rivals(state: State, name: str) -> dict[str, Enclave]:
    """Return the enclaves whose names, subnets and ports one must leave alone. If it is running, the rest give way."""
    is_running = name in state.enclaves and state.enclaves[name].vlan
    return {other: one for other, one in state.enclaves.items() if other != name and (one.vlan or not is_running)}


def check_room(state: State, name: str, enclave: Enclave, reserved: Reserved) -> None:
    others = rivals(state, name)
    for other, one in others.items():
        if shared := set(one.names) & set(enclave.names):
            member = next(iter(shared))
            raise Refused(f"enclave {other} has a member named {member} too: rename the enclave or the group")
    used = [(f"enclave {other}", one.subnet) for other, one in others.items()]
    for user, subnet in [*used, *(("the gateway", subnet) for subnet in reserved.subnets)]:
        if subnet.overlaps(enclave.subnet):
            raise Refused(
                f"subnet {enclave.subnet} overlaps {subnet}, which {user} uses: choose another enclave_subnet"
            )
    taken = {("tcp", reserved.ssh_port)} | {
        (door.protocol, door.port) for one in others.values() for door in one.publish
    }
    for door in enclave.publish:
        if (door.protocol, door.port) in taken:
            raise Refused(
                f"{door.protocol} port {door.port} of the gateway is in use: choose another in enclave_publish"
            )


def set_enclave(state: State, name: str, enclave: Enclave, reserved: Reserved, follows: Collection[str]) -> None:
    """An enclave with no VLAN is in nobody's way, so it can always be released and deleted."""
    check_keys(state, name, enclave, follows)
    if enclave.vlan:
        check_room(state, name, enclave, reserved)
    if name not in state.enclaves or state.enclaves[name].revision != enclave.revision:
        state.generations[name] = state.generations.get(name, 0) + 1
    _vacate(state, [enclave.vlan])
    state.enclaves[name] = enclave
    number_lines(state)
    number_filers(state)
    running = {member.identity.serial for member in enclave.members.values() if member.identity}
    for serial, cut in state.cut_offs.items():
        if cut.enclave == name and serial not in running:
            # The node is the controller's business now, and may soon be running something else.
            cut.todo = [task for task in cut.todo if task != "hold"]
            cut.acknowledged |= serial in enclave.acknowledged
    forget_settled(state)


def learn(state: State, name: str, enclave: Enclave, memo: Memo) -> None:
    """Add what Ceph's memo knows and the state does not."""
    state.generations[name] = max(state.generations.get(name, 0), memo.generation)
    state.bulletins[name] = max(state.bulletins.get(name, 0), memo.bulletin)
    for serial, cut in memo.cut_offs.items():
        is_running = any(member.is_admission(serial) for member in enclave.members.values())
        if serial not in enclave.acknowledged and (is_running or cut.trust == "revoked"):
            todo = [task for task in cut.todo if task != "hold" or is_running]
            state.cut_offs.setdefault(serial, cut.model_copy(update={"todo": todo, "acknowledged": False}))


def forget_enclave(state: State, name: str, airlock_subnet: IPv4Network) -> None:
    for table in (state.enclaves, state.generations, state.bulletins):
        table.pop(name, None)
    forget_settled(state)
    number_lines(state)
    number_filers(state)
    set_airlocks(state, name, {}, airlock_subnet)


def forget_settled(state: State) -> None:
    state.cut_offs = {
        serial: cut
        for serial, cut in state.cut_offs.items()
        if cut.enclave in state.enclaves and (cut.todo or not cut.acknowledged)
    }
