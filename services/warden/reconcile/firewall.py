"""Fills the chains that the gateway's fixed ruleset leaves empty. While they are empty, nothing is let through."""

from collections.abc import Collection, Iterator, Mapping

from filer.order import port

from ..host import run
from ..model import Enclave, Link, State
from .tunnels import DEVICE

TABLE = "inet bolted"
CHAINS = ("barred", "exports", "egress", "published", "shares", "translate", "tunnels")
ISCSI_PORT = 3260
RESOLVER_PORT = 5353
# Each protocol's usual port, and who on a member may use it. NFS believes the user ids that it is told.
SHARES = {"nfs": (2049, " tcp sport < 1024"), "smb": (445, "")}
OUTSIDE = f'iifname != "enclave*" iifname != "airlock*" iifname != "sealed*" iifname != "{DEVICE}" fib daddr type local'

Rules = Iterator[tuple[str, str]]  # each with its chain


def _inside(enclave: Enclave, link: Link) -> str:
    """All tunnels end on one device, and each vouches for its member's address."""
    return f'iifname "{DEVICE}" ip saddr {enclave.subnet}' if enclave.tunnel else f'iifname "{link.name}"'


def _barred(enclave: Enclave, link: Link) -> Rules:
    """A member whose admission has ended is neither heard nor reached, even on a connection that is open."""
    for member in enclave.members.values():
        if not member.identity:
            yield "barred", f'iifname "{link.name}" ether saddr {member.mac} drop'
            yield "barred", f"{_inside(enclave, link)} ip saddr {member.address} drop"
            yield "barred", f"ip daddr {member.address} drop"


def _storage(enclave: Enclave, link: Link, disks: Mapping[str, int], filer: int | None) -> Rules:
    inside, home = _inside(enclave, link), link.address.ip
    protocols = {share.protocol for share in enclave.shares.values()}
    shares = {protocol: port(filer, protocol) for protocol in sorted(protocols)} if filer is not None else {}
    for member in enclave.members.values():
        if not member.export:
            continue
        sender = f"{inside} ip saddr {member.address}" + ("" if enclave.tunnel else f" ether saddr {member.mac}")
        for disk, number in [(member.export.disk, 0), *((one.disk, one.number) for one in member.export.volumes)]:
            if own := disks.get(disk):
                yield "translate", f"{sender} ip daddr {home} tcp dport {ISCSI_PORT + number} dnat ip to {home}:{own}"
                yield "exports", f"{sender} tcp dport {own} accept"
        for protocol, number in () if member.quarantined or enclave.host_of(member.node) else shares.items():
            yield "shares", f"{sender}{SHARES[protocol][1]} tcp dport {number} accept"
    for protocol, number in shares.items():
        yield "translate", f"{inside} ip daddr {home} tcp dport {SHARES[protocol][0]} dnat ip to {home}:{number}"


def _ways_out(enclave: Enclave, link: Link, hosts: Mapping[str, Collection[str]]) -> Rules:
    senders, home = _inside(enclave, link), link.address.ip
    if enclave.watch and not enclave.tunnel:  # Otherwise a member that is cut off could take an unused address.
        known = [f"{member.address} . {member.mac}" for member, _ in enclave.peers().values()]
        if not known:
            return
        senders += f" ip saddr . ether saddr {{ {', '.join(known)} }}"
    elif apart := [str(member.address) for member in enclave.members.values() if member.quarantined]:
        senders += f" ip saddr != {{ {', '.join(apart)} }}"
    for way in enclave.egress:
        ports = f"{way.port}-{way.last_port}" if way.last_port else way.port
        if not isinstance(way.to, str):
            yield "egress", f"{senders} ip daddr {way.to} {way.protocol} dport {ports} accept"
        elif addresses := hosts.get(way.to):
            yield "egress", f"{senders} ip daddr {{ {', '.join(addresses)} }} {way.protocol} dport {ports} accept"
    if enclave.egress:
        asking = f"{senders} ip daddr {home} meta l4proto {{ tcp, udp }} th dport 53"
        yield "translate", f"{asking} dnat ip to {home}:{RESOLVER_PORT}"


def _ways_in(enclave: Enclave) -> Rules:
    """Only a connection's first packet is translated by rule, so every later one is checked against the door too."""
    for door in enclave.publish:
        if (member := enclave.members.get(door.member)) and member.identity and not member.quarantined:
            to = f"{member.address}:{door.member_port}"
            ends = f"ct original proto-dst {door.port} ct reply ip saddr {member.address}"
            ends = f"meta l4proto {door.protocol} {ends} ct reply proto-src {door.member_port}"
            for source in door.sources:
                yield "published", f"ct original ip saddr {source} {ends} accept"
                yield "translate", f"{OUTSIDE} ip saddr {source} {door.protocol} dport {door.port} dnat ip to {to}"


def rules(state: State, disks: Mapping[str, int], hosts: Mapping[str, Collection[str]]) -> str:
    """`disks` has the port of each disk's tgtd, and `hosts` the addresses of each name in the enclaves' egress."""
    found: list[tuple[str, str]] = []
    for name, link in state.enclave_links().items():
        enclave = state.enclaves[name]
        if enclave.tunnel:
            found.append(("tunnels", f"{_inside(enclave, link)} ip daddr {link.address.ip} accept"))
        found += _barred(enclave, link)
        found += _storage(enclave, link, disks, state.filers.get(name))
        found += _ways_out(enclave, link, hosts)
        found += _ways_in(enclave)
    lines = [f"flush chain {TABLE} {chain}" for chain in CHAINS]
    return "\n".join([*lines, *(f"add rule {TABLE} {chain} {rule}" for chain, rule in found), ""])


def apply(state: State, disks: Mapping[str, int], hosts: Mapping[str, Collection[str]]) -> None:
    run("nft", "-f", "-", stdin=rules(state, disks, hosts))
