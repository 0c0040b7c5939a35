"""An enclave as the warden should keep it. A gateway can be rebuilt from this alone."""

from ... import certificates
from ...client.warden import arguments
from ...errors import not_none
from . import stored_form
from .enclave import Enclave
from .member import Member
from .share import Share

# At a member's end of its line: where it listens, and the VLAN that stands for the enclave's.
LINE_PORT, GUESTS_VLAN = 4600, 2


def of_enclave(enclave: Enclave) -> arguments.Declaration:
    spec, members = enclave.spec, enclave.members.values()
    return {
        "key": enclave.fingerprint,
        "revision": stored_form.revision(enclave),
        "subnet": not_none(spec.subnet),
        "vlan": enclave.vlan,
        "authority": {
            "key": enclave.authority["key"],
            "certificate": enclave.authority["certificate"],
            "lifetime": spec.certificate_seconds,
            "retired": {serial: when for member in members for serial, when in member.retired_serials.items()},
        },
        "tunnel": {"key": enclave.tunnel_key, "padding": spec.ipsec_padding} if spec.ipsec else None,
        "watch": enclave.watch,
        "webhook": spec.webhook,
        "acknowledged": [serial for member in members for serial in member.recorded_cut_offs],
        "egress": spec.egress,
        "publish": spec.publish,
        "loans": _lines(enclave),
        "shares": {name: of_share(share) for name, share in enclave.shares.items() if share.served},
        "share_bytes": sum(share.size for share in enclave.shares.values()),
        "visitors": sorted({key for keys in spec.users.values() for key in keys}),
        "made": enclave.made,
        "names": list(enclave.members),
        "members": {member.name: _of_member(enclave, member) for member in enclave.placed()},
    }


def _lines(enclave: Enclave) -> dict[str, arguments.Loan]:
    found: dict[str, arguments.Loan] = {
        site: {"keys": loan.home_keys, **loan.terms} for site, loan in enclave.loans.items() if loan.terms
    }
    for name in {guest["host"] for guest in enclave.spec.guests.values()} | {one.host for one in enclave.placed()}:
        if name and enclave.can_host(name):
            found[name] = {
                "keys": enclave.lines[name].home_keys, "address": enclave.members[name].address, "port": LINE_PORT,
                "vlan": GUESTS_VLAN, "service_url": "", "service_ca": "", "hold_token": "",
            }  # fmt: skip
    return found


def of_share(share: Share) -> arguments.Share:
    encryption: arguments.ShareEncryption | None = None
    if share.key:
        encryption = {"key": share.key, "size": share.size, "new": not share.made_size}
    return {"number": share.number, "protocol": share.protocol, "encryption": encryption}


def _of_member(enclave: Enclave, member: Member) -> arguments.Member:
    export: arguments.Export | None = None
    if member.exported and member.chap:
        user, secret = member.chap["user"], member.chap["secret"]
        export = {
            "disk": member.disk, "encrypted": bool(member.volume), "user": user, "secret": secret,
            "rescue": bool(member.rescue),
            "volumes": [
                {"disk": one.disk, "number": one.number, "size": one.stored_size, "encrypted": bool(one.volume)}
                for one in enclave.volumes_of(member).values()
            ],
        }  # fmt: skip
    return {
        "node": not_none(member.node),
        "launch": member.observed.expected_boot,
        "address": member.address,
        "mac": member.mac,
        "identity": member.identity,
        "export": export,
        "quarantined": member.is_quarantined,
        "containers": {
            one.name: {"image": one.image, "key": certificates.public(enclave.container_key(one))}
            for one in enclave.containers_of(member)
            if member.identity
        },
    }
