"""The site as `site_deploy` describes it."""

from functools import cached_property
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, SecretStr, model_validator


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class Port(Frozen):
    switch: str
    name: str


class Nic(Frozen):
    mac: str
    port: Port


class Uplink(Frozen):
    port: Port
    to: str  # another switch, or "" for the network that we do not manage
    peer: bool = False  # whether it is the peer link of a pair of leaves


class Bmc(Frozen):
    protocol: Literal["ipmi", "redfish"] = "ipmi"
    address: str
    port: int = 623
    username: str
    password: SecretStr
    cipher_suite: int | None = None
    certificate: str = ""  # Redfish: its SHA-256
    system: str | None = None  # Redfish: which of several
    console_port: int | None = None  # of IPMI's serial over LAN
    known_accounts: list[str] = []
    boot: Literal["pxe", "http"] = "pxe"

    @model_validator(mode="after")
    def _is_pinned(self) -> Self:
        """Given an empty fingerprint, urllib3 accepts any certificate."""
        if self.protocol == "redfish" and not self.certificate:
            raise ValueError("a Redfish BMC needs certificate, the SHA-256 fingerprint of its certificate")
        return self


class Node(Frozen):
    nics: list[Nic]  # it boots from the first
    channel: int | None = None  # the port channel that bundles them all
    bmc: Bmc
    by_name_only: bool = False
    reserved_for: list[str] = []
    labels: dict[str, str] = {}
    keep_disks: list[str] = []  # serial numbers, and the PCI ids of storage controllers
    accept_links: list[str] = []  # in lower case

    def switches(self) -> set[str]:
        return {nic.port.switch for nic in self.nics}


class Project(Frozen):
    identity: str = ""  # which a later project of the same name does not share
    inherits: bool = False  # whether what was left under its name is its own
    tokens: dict[str, str]  # each person's, by its SHA-256
    hold_token: str = ""  # the SHA-256 of its warden's
    gateway: Port
    more_links: list[Port] = []
    channel: int | None = None  # that bundles all those links. Without one, the gateway is behind any one of them.
    provider: bool = False
    max_rejections: int
    max_nodes: int | None = None
    max_labelled: dict[str, int] = {}  # by a label, or by LABEL=VALUE
    max_networks: int | None = None
    lease: int | None = None  # seconds
    until: int | None = None  # when all its leases end, in seconds since 1970
    granted: dict[str, int] = {}  # the provider's networks that it may join, with their VLANs

    def ports(self) -> list[Port]:
        return [self.gateway, *self.more_links]

    def switches(self) -> set[str]:
        return {port.switch for port in self.ports()}

    def places(self) -> list[set[str]]:
        return [self.switches()] if self.channel else [{switch} for switch in self.switches()]


class Site(Frozen):
    format: Literal[1]
    vlans: list[int]
    mtu: int = 1500
    airlock_timeout: float
    warm_nodes: int = 0
    audit_interval: float = 900
    monitor_token: str = ""  # its SHA-256
    switches: list[str]
    uplinks: list[Uplink] = []
    nodes: dict[str, Node]
    projects: dict[str, Project]

    @cached_property
    def peers(self) -> dict[str, str]:
        """Each leaf of a pair, with the other."""
        return {uplink.port.switch: uplink.to for uplink in self.uplinks if uplink.peer}
