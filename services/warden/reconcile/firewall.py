"""Fills the chains that the gateway's fixed ruleset leaves empty. While they are empty, nothing is let through."""

from filer.order import port

from ..host import run
from ..model import State
from .tunnels import DEVICE

TABLE = "inet bolted"
CHAINS = ("exports", "egress", "shares", "translate", "tunnels")
RESOLVER_PORT = 5353
# Each protocol's usual port, and who on a member may use it. NFS believes the user ids that it is told.
SHARES = {"nfs": (2049, " tcp sport < 1024"), "smb": (445, "")}
OUTSIDE = f'iifname != "enclave*" iifname != "airlock*" iifname != "sealed*" iifname != "{DEVICE}" fib daddr type local'


def rules(state: State, exported: set[str]) -> str:
    """`exported` names the disks that tgt is ready to serve. To the others' members it stays silent, so they retry."""
    found: list[tuple[str, str]] = []
    for name, link in state.enclave_links().items():
        enclave, inside = state.enclaves[name], f'iifname "{link.name}"'
        if enclave.tunnel:  # All tunnels end on one device, and each vouches for its member's address.
            inside = f'iifname "{DEVICE}" ip saddr {enclave.subnet}'
            found.append(("tunnels", f"{inside} ip daddr {link.address.ip} accept"))
        protocols = sorted({share.protocol for share in enclave.shares.values() if name in state.filers})
        for member in enclave.members.values():
            sender = f"{inside} ip saddr {member.address}" + ("" if enclave.tunnel else f" ether saddr {member.mac}")
            if member.export and member.export.disk in exported:
                found.append(("exports", f"{sender} accept"))
            for protocol in protocols if member.export else ():
                found.append(
                    ("shares", f"{sender}{SHARES[protocol][1]} tcp dport {port(state.filers[name], protocol)} accept")
                )
        for protocol in protocols:
            to = f"{link.address.ip}:{port(state.filers[name], protocol)}"
            found.append(
                ("translate", f"{inside} ip daddr {link.address.ip} tcp dport {SHARES[protocol][0]} dnat ip to {to}")
            )
        for way in enclave.egress:
            found.append(("egress", f"{inside} ip daddr {way.to} {way.protocol} dport {way.port} accept"))
        if enclave.egress:
            asking = f"{inside} ip daddr {link.address.ip} meta l4proto {{ tcp, udp }} th dport 53"
            found.append(("translate", f"{asking} dnat ip to {link.address.ip}:{RESOLVER_PORT}"))
        for door in enclave.publish:
            if door.member in enclave.members:
                to = f"{enclave.members[door.member].address}:{door.member_port}"
                found += [
                    ("translate", f"{OUTSIDE} ip saddr {source} {door.protocol} dport {door.port} dnat ip to {to}")
                    for source in door.sources
                ]
    lines = [f"flush chain {TABLE} {chain}" for chain in CHAINS]
    return "\n".join([*lines, *(f"add rule {TABLE} {chain} {rule}" for chain, rule in found), ""])


def apply(state: State, exported: set[str]) -> None:
    run("nft", "-f", "-", stdin=rules(state, exported))
