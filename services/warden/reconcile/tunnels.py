"""The gateway's end of members' IPsec tunnels. Members start them, and are known by their public keys alone."""

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import vici
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_private_key

from ..host import Refused, run
from ..model import Enclave, Settings, State, Tunnel

# strongSwan's userspace backend makes a device of this name. For the kernel's, its unit does.
DEVICE = "ipsec0"
INTERFACE_ID = 1
# A packet with this mark may leave in the clear. The routes in TABLE lead all others into a tunnel.
CLEAR_MARK = 0xB0
TABLE = "219"
# The userspace backend carries no more than this, and padding to jumbo frames would be a waste.
SMALL_MTU = 1400
OVERHEAD = 100
IKE = "aes256gcm16-prfsha384-x25519"
ESP = "aes256gcm16-x25519"


def mtu(settings: Settings, tunnel: Tunnel) -> int:
    return SMALL_MTU if tunnel.padding or settings.ipsec == "userspace" else settings.mtu - OVERHEAD


def public_key(tunnel: Tunnel) -> str:
    key = load_pem_private_key(tunnel.key.encode(), None).public_key()
    return key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


def connections(settings: Settings, enclave: Enclave) -> dict[str, dict[str, Any]]:
    """Return the tunnels. Each is named for an admission, so one with the right name has the right settings."""
    if not enclave.tunnel:
        return {}
    own = {"auth": "pubkey", "id": f"gateway.{enclave.key[:16]}", "pubkeys": [public_key(enclave.tunnel)]}
    child: dict[str, Any] = {"local_ts": ["0.0.0.0/0"], "esp_proposals": [ESP], "rekey_time": "0"}
    if settings.ipsec == "kernel":
        child |= {"if_id_in": INTERFACE_ID, "if_id_out": INTERFACE_ID, "set_mark_out": CLEAR_MARK}
        child |= {"tfc_padding": SMALL_MTU} if enclave.tunnel.padding else {}
    return {
        f"{name}.{identity.serial}": {
            "version": 2, "mobike": "no", "unique": "replace", "rekey_time": "0", "proposals": [IKE],
            "local_addrs": [str(enclave.subnet[1])], "remote_addrs": [str(member.address)],
            "local": own,
            "remote": {"auth": "pubkey", "id": f"{name}.{identity.serial}", "pubkeys": [identity.tunnel_key]},
            "children": {"tunnel": {**child, "remote_ts": [f"{member.address}/32"]}},
        }
        for name, (member, identity) in enclave.trusted().items()
    }  # fmt: skip


@contextmanager
def _charon(settings: Settings) -> Iterator[Any]:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(20)
            connection.connect(str(settings.charon))
            yield vici.Session(connection)
    except (OSError, vici.exception.CommandException) as error:
        raise Refused(f"strongSwan failed on the gateway: {error}") from None


def apply(settings: Settings, state: State) -> None:
    enclaves = [enclave for enclave in state.enclaves.values() if enclave.tunnel and enclave.vlan]
    try:
        _connect(settings, enclaves)
        _route(settings, enclaves)
    except Refused:
        if enclaves:  # A gateway that needs no tunnel works without strongSwan.
            raise


def _connect(settings: Settings, enclaves: list[Enclave]) -> None:
    wanted = {name: one for enclave in enclaves for name, one in connections(settings, enclave).items()}
    with _charon(settings) as charon:
        loaded = {name.decode() for name in charon.get_conns()["conns"]}
        for name in loaded - wanted.keys():
            charon.unload_conn({"name": name})
        for name in {name for one in charon.list_sas({"noblock": "yes"}) for name in one} - wanted.keys():
            with suppress(vici.exception.CommandException):  # it has just gone
                list(charon.terminate({"ike": name, "force": "yes", "timeout": -1}))
        if missing := wanted.keys() - loaded:
            for key in {enclave.tunnel.key for enclave in enclaves if enclave.tunnel}:
                charon.load_key({"type": "any", "data": key})
            for name in missing:
                charon.load_conn({name: wanted[name]})


def _route(settings: Settings, enclaves: list[Enclave]) -> None:
    wanted = {
        str(enclave.subnet): f"src {enclave.subnet[1]} mtu {mtu(settings, enclave.tunnel)}"
        for enclave in enclaves
        if enclave.tunnel
    }
    routes = json.loads(run("ip", "-json", "-4", "route", "show", "table", "all"))
    present = {route["dst"] for route in routes if route.get("table") == TABLE}
    batch = [f"route delete {subnet} table {TABLE}" for subnet in present - wanted.keys()]
    batch += [f"route replace {subnet} dev {DEVICE} {how} table {TABLE}" for subnet, how in wanted.items()]
    if wanted and not run("ip", "rule", "show", "priority", TABLE):
        batch.append(f"rule add not fwmark {CLEAR_MARK} lookup {TABLE} priority {TABLE}")
    if batch:
        run("ip", "-batch", "-", stdin="\n".join(batch))
