"""Fills the chains that the gateway's fixed ruleset leaves empty. While they are empty, nothing is let through."""

from .host import run
from .model import State

TABLE = "inet bolted"
CHAINS = ("exports", "egress", "translate")
RESOLVER_PORT = 5353


def rules(state: State, exported: set[str]) -> str:
    """`exported` names the disks that tgt is ready to serve. To the others' members it stays silent, so they retry."""
    found: list[tuple[str, str]] = []
    for name, link in state.enclave_links().items():
        enclave, inside = state.enclaves[name], f'iifname "{link.name}"'
        for member in enclave.members.values():
            if member.export and member.export.disk in exported:
                found.append(("exports", f"{inside} ip saddr {member.address} ether saddr {member.mac} accept"))
        for way in enclave.egress:
            found.append(("egress", f"{inside} ip daddr {way.to} {way.protocol} dport {way.port} accept"))
        if enclave.egress:
            asking = f"{inside} ip daddr {link.address.ip} meta l4proto {{ tcp, udp }} th dport 53"
            found.append(("translate", f"{asking} redirect to :{RESOLVER_PORT}"))
        for door in enclave.publish:
            if door.member in enclave.members:
                to = f"{enclave.members[door.member].address}:{door.member_port}"
                outside = 'iifname != "enclave*" iifname != "airlock*" fib daddr type local'
                found += [
                    ("translate", f"{outside} ip saddr {source} {door.protocol} dport {door.port} dnat ip to {to}")
                    for source in door.sources
                ]
    lines = [f"flush chain {TABLE} {chain}" for chain in CHAINS]
    return "\n".join([*lines, *(f"add rule {TABLE} {chain} {rule}" for chain, rule in found), ""])


def apply(state: State, exported: set[str]) -> None:
    run("nft", "-f", "-", stdin=rules(state, exported))
