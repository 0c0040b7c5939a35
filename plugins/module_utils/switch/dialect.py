"""How one make's command line differs from the others that are like that of IOS."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from .make import Make
from .model import Observed, Port, Transport, Wanted


def network_cli(network_os: str, enable: bool) -> dict[str, Any]:
    return {
        "ansible_connection": "ansible.netcommon.network_cli", "ansible_network_os": network_os,
        "ansible_network_cli_ssh_type": "paramiko", "ansible_network_cli_retries": 0,
        "ansible_buffer_read_timeout": 0.02, "ansible_become": enable,
        "ansible_become_method": "ansible.netcommon.enable",
    }  # fmt: skip


class Dialect(Make):
    # The vendors' own patterns match anywhere, so a port's description could pass for an error.
    refusal = r"(?m)^(% ?(Invalid|Incomplete|Ambiguous|Error|Unavailable|Bad|Authoriz)|Command (rejected|authoriz)).*"
    # Only these sections of a configuration are read, so that no password leaves the switch.
    sections: ClassVar[str]
    save: ClassVar[str] = "write memory"
    range_heading: ClassVar[str] = "interface"
    guards: ClassVar[tuple[str, ...]] = ("spanning-tree bpduguard enable",)  # a tenant's port must have these
    # The next four are sent and not checked: some models refuse them, and none bears on isolation.
    before_trunk: ClassVar[tuple[str, ...]] = ()
    access_edge: ClassVar[str]
    trunk_edge: ClassVar[str]
    fallback: ClassVar[tuple[str, ...]]  # so that a port channel passes frames for a node that speaks no LACP yet
    mtu_line: ClassVar[str] = "mtu"
    raise_mtu: ClassVar[str] = "mtu {}"
    join: ClassVar[str] = "channel-group {} mode active"
    passes_down: ClassVar[bool] = True  # whether a port channel's settings become those of its links
    links_keep_guards: ClassVar[bool] = True
    profile_heading: ClassVar[str]  # these two are patterns with a profile's name as their group
    profile_line: ClassVar[str]

    @abstractmethod
    def blank(self, show: Transport, wanted: Wanted) -> Port:
        """Return a port whose configuration says nothing."""

    def ask_more(self, show: Transport, observed: Observed, wanted: Wanted, stanzas: Mapping[str, list[str]]) -> None:
        """Add what only this make has, or what its configuration does not show."""

    def span(self, runs: list[tuple[str, int, int]]) -> str:
        """Name several ports. Each run has their name up to its last number, and the first and last number."""
        return ", ".join(f"{stem}{first}" + f"-{last}" * (last > first) for stem, first, last in runs)
