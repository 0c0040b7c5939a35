"""Lines: the encrypted links that carry a loan's VLANs between the lending site's gateway and the enclave's own.

The lender's end joins its trunk. The home end has a bridge to itself, where the lender's VLAN ids mean nothing but
the airlocks there and the one VLAN that is patched through to the enclave's.
"""

import json
import textwrap
from pathlib import Path

from ..host import run, write
from ..model import FIRST_LINE_PORT, LineKeys, Settings, State

# Frames of up to 1,500 bytes cross whole or in two pieces. Members' are smaller, so only firmware's are split.
COMMON = """\
dev-type tap
proto udp4
tun-mtu 1500
fragment 1500 mtu
mssfix 0
tls-version-min 1.3
data-ciphers AES-256-GCM
ping 2
ping-restart 10
connect-retry 1 5
persist-tun
"""


def _configuration(keys: LineKeys, role: str) -> bytes:
    mask = [
        "-----BEGIN OpenVPN Static key V1-----",
        *textwrap.wrap(keys.mask, 32),
        "-----END OpenVPN Static key V1-----",
    ]
    inline = {"cert": keys.certificate, "key": keys.key, "tls-crypt": "\n".join([*mask, ""])}
    lines = [role, f"peer-fingerprint {':'.join(textwrap.wrap(keys.peer, 2))}"]
    return (COMMON + "\n".join([*lines, *(f"<{tag}>\n{text}</{tag}>" for tag, text in inline.items()), ""])).encode()


def listening(keys: LineKeys, port: int, device: str = "") -> bytes:
    """`device` is the setting that names it, as a whole line. A member's end has none."""
    return _configuration(keys, f"{device}tls-server\ndh none\nlport {port}")


def configurations(state: State) -> dict[int, bytes]:
    """A line starts again whenever its file changes."""
    found = {}
    for name, lending in state.lendings.items():
        number = state.lines[name]
        found[number] = listening(lending.keys, FIRST_LINE_PORT + number, f"dev line{number}\n")
    for name, (_, loan) in state.loans().items():
        role = f"dev line{state.lines[name]}\ntls-client\nnobind\nremote {loan.address} {loan.port}"
        found[state.lines[name]] = _configuration(loan.keys, role)
    return found


def _unit(number: int | str) -> str:
    return f"bolted-line@{number}.service"


def _vsctl(*arguments: str) -> str:
    return run("ovs-vsctl", "--timeout=20", *arguments)


def apply(settings: Settings, state: State) -> None:
    folder, wanted = settings.state.parent / "lines", configurations(state)
    for path in folder.glob("*.conf"):
        if path.read_bytes() != wanted.get(int(path.stem)):
            _remove(path)
    if wanted:
        for number, configuration in wanted.items():
            write(folder / f"{number}.conf", configuration, 0o600)
        run("systemctl", "start", *map(_unit, wanted))
        _vsctl(*cabling(settings.bridge, _vsctl("get", "bridge", settings.bridge, "datapath_type").strip(), state))


def _remove(configuration: Path) -> None:
    number = configuration.stem
    run("systemctl", "stop", _unit(number))
    ports = [word for port in (f"line{number}", f"home{number}") for word in ("--", "--if-exists", "del-port", port)]
    _vsctl(*ports, "--", "--if-exists", "del-br", f"loan{number}")
    if any(link["ifname"] == f"line{number}" for link in json.loads(run("ip", "-json", "link"))):
        run("ip", "link", "delete", f"line{number}")
    configuration.unlink()


def cabling(bridge: str, datapath: str, state: State) -> list[str]:
    """Return one transaction. A port with no VLAN would carry them all, so it gets 4095, which no frame can have."""
    commands = []
    for name, lending in state.lendings.items():
        line, trunks = f"line{state.lines[name]}", ",".join(map(str, lending.vlans or [4095]))
        commands += [f"--may-exist add-port {bridge} {line}", f"set port {line} vlan_mode=trunk trunks={trunks}"]
    for name, (enclave, loan) in state.loans().items():
        own, line, near, far = (f"{kind}{state.lines[name]}" for kind in ("loan", "line", "home", "away"))
        commands += [f"--may-exist add-br {own}", f"set bridge {own} datapath_type={datapath}"]
        commands += [f"set port {own} tag=4095", f"--may-exist add-port {own} {line}"]
        for on, port, peer, vlan in ((own, far, near, loan.vlan), (bridge, near, far, enclave.vlan or 4095)):
            commands += [f"--may-exist add-port {on} {port}", f"set port {port} vlan_mode=access tag={vlan}"]
            commands += [f"set interface {port} type=patch options:peer={peer}"]
    return [word for command in commands for word in ("--", *command.split())]
