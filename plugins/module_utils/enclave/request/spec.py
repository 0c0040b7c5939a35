"""What a tenant asks for: normalised first, then checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from ipaddress import IPv4Network
from typing import Any

from ... import values
from ...client.federation import lender, local
from ...client.warden.arguments import Egress, Published, Webhook
from ...errors import BoltedError
from ...evidence.tenant_policy import TenantPolicy
from . import custom_kernel, groups, networks, share_spec, ssh_keys, volume_spec, watch_spec, ways
from .groups import MAX_NODES, Group

PROFILES = ("open", "attested", "sealed")  # weakest first
# What sealed turns on, and then what it leaves to the tenant.
SEALED = ("encrypt_disk", "ipsec", "watch")
FLAGS = (*SEALED, "ipsec_padding", "ephemeral", "scratch", "vault", "require_memory_encryption")
HOOKS = ("before_admission", "after_admission", "on_revocation")
MAX_LENDERS = 8
# The gateway's DHCP server knows these and no others.
PRIVATE = [IPv4Network(text) for text in ("10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16")]


@dataclass
class Spec:
    """Each field is the variable enclave_<field>, in a form that `parse` reads back unchanged."""

    name: str
    image: str  # empty if each group has its own, or with `launch`
    nodes: int  # in all
    profile: str = "attested"
    site: str | None = None
    placement: list[str] = field(default_factory=list)
    select: dict[str, Any] = field(default_factory=dict)
    disk_size: str | None = None
    kernel_arguments: str = ""
    groups: dict[str, dict[str, Any]] = field(default_factory=dict)
    # No variable sets this: the role `guest` does, one at a time, and each create keeps them.
    guests: dict[str, dict[str, Any]] = field(default_factory=dict)
    parked: list[str] = field(default_factory=list)
    borrow: list[str] = field(default_factory=list)
    launch: dict[str, Any] | None = None
    ssh_keys: list[str] = field(default_factory=list)
    users: dict[str, list[str]] = field(default_factory=dict)
    admins: list[str] = field(default_factory=list)
    subnet: str | None = None
    networks: list[Any] = field(default_factory=list)
    shares: list[dict[str, str]] = field(default_factory=list)
    volumes: list[dict[str, Any]] = field(default_factory=list)
    egress: list[Egress] = field(default_factory=list)
    publish: list[Published] = field(default_factory=list)
    policy: dict[str, Any] | None = None
    encrypt_disk: bool = False
    ephemeral: bool = False
    scratch: bool = False
    ipsec: bool = False
    ipsec_padding: bool = False
    vault: bool = False
    require_memory_encryption: bool | None = False  # With None, LinuxBoot in flash will do instead.
    certificate_lifetime: str | None = None
    watch: bool = False
    watch_interval: float = watch_spec.DEFAULTS["watch_interval"]
    watch_grace: str = watch_spec.DEFAULTS["watch_grace"]
    watch_mode: str = watch_spec.DEFAULTS["watch_mode"]
    watch_scope: str = watch_spec.DEFAULTS["watch_scope"]
    watch_files: dict[str, list[str]] = field(default_factory=dict)
    allow: dict[str, list[str]] = field(default_factory=dict)
    webhook: Webhook | None = None
    replace_revoked: bool = False
    # The role runs these. They are kept so that the controller's timer runs them too.
    before_admission: str | None = None
    after_admission: str | None = None
    on_revocation: str | None = None

    @property
    def certificate_seconds(self) -> int:
        return values.duration(self.certificate_lifetime or "7d", "enclave_certificate_lifetime")

    @property
    def mode(self) -> str:
        """The mode in the claim that the firmware of this enclave's nodes gets."""
        return "open" if self.profile == "open" else "attested"

    @property
    def tenant_policy(self) -> TenantPolicy | None:
        return TenantPolicy.parse(self.policy) if self.policy else None

    def group(self, name: str) -> Group:
        """Return a group's settings. A group that is not, or no longer, in enclave_groups has no members."""
        if guest := self.guests.get(name):
            return Group(name, 1, guest["image"], {}, [], guest["disk_size"], guest["kernel_arguments"], guest["host"])
        shared = {key: getattr(self, key) for key in groups.SETTINGS}
        return Group(name, **shared | self.groups.get(name, {"nodes": 0 if name or self.groups else self.nodes}))

    def all_groups(self) -> list[Group]:
        return [self.group(name) for name in (*(self.groups or [""]), *self.guests)]

    def member_names(self) -> list[str]:
        return [member for group in self.all_groups() for member in group.members(self.name)]

    def wanted(self) -> list[str]:
        """The members that should be on a node."""
        named = [member for member in self.member_names() if member not in self.parked]
        return [member for member in named if member not in self.guests or self.guests[member]["host"] in named]

    def settle_at(self, site: str) -> None:
        """Make `site` the enclave's home, whose nodes go by their bare names."""

        def bare(nodes: list[str]) -> list[str]:
            return list(dict.fromkeys(local(node) if lender(node) == site else node for node in nodes))

        self.site, self.borrow, self.placement = site, [one for one in self.borrow if one != site], bare(self.placement)
        for group in self.groups.values():
            if "placement" in group:
                group["placement"] = bare(group["placement"])
        if self.borrow and self.networks:
            raise BoltedError("enclave_networks do not reach other sites: leave them out, or borrow no node")


def lacking(given: Mapping[str, Any]) -> list[str]:
    """Return the variables that a request needs to stand by itself, and does not have."""
    grouped = groups.parse(given.get("groups") or {}, False)
    imaged = given.get("launch") or (grouped and all("image" in group for group in grouped.values()))
    needed = ["name", *([] if imaged else ["image"]), *([] if grouped else ["nodes"])]
    return [f"enclave_{key}" for key in needed if given.get(key) in (None, "")]


def parse(given: Mapping[str, Any]) -> Spec:
    def present(key: str) -> bool:
        return given.get(key) not in (None, "")

    values.filled(given, ("profile", "placement", "select", *FLAGS), "enclave_")
    profile = values.choice(given["profile"], "enclave_profile", PROFILES) if present("profile") else "attested"
    sealed = profile == "sealed"
    grouped = groups.parse(given.get("groups") or {}, sealed)
    if missing := lacking(given):
        raise BoltedError(f"{' and '.join(missing)} must be set")
    shared: dict[str, Any] = {"image": "", **groups.settings(given, "", sealed)}
    spec = Spec(
        name=values.name(given["name"], "enclave_name"),
        nodes=_count(given["nodes"] if present("nodes") else None, grouped),
        profile=profile,
        groups=grouped,
        guests=dict(given.get("guests") or {}),
        **shared,
        ssh_keys=ssh_keys.parse(given.get("ssh_keys"), "enclave_ssh_keys"),
        users=ssh_keys.users(given.get("users")),
        admins=ssh_keys.admins(given.get("admins")),
        shares=share_spec.parse(given.get("shares")),
        egress=ways.egress(given.get("egress")),
        before_admission=given.get("before_admission") or None,
        after_admission=given.get("after_admission") or None,
    )
    spec.publish = ways.published(given.get("publish"), spec.member_names())
    spec.networks = networks.parse(given.get("networks"), spec.member_names())
    members, what = spec.member_names(), "a member in enclave_parked"
    spec.parked = [values.choice(one, what, members) for one in values.names(given.get("parked"), what)]
    spec.borrow = lenders(given)
    _flags(spec, {key: values.flag(given[key], f"enclave_{key}") for key in FLAGS if present(key)})
    spec = replace(spec, **watch_spec.parse(given, spec.watch))
    if spec.scratch and any(share["path"] == "/scratch" for share in spec.shares):
        raise BoltedError("enclave_scratch is mounted on /scratch: give the share another path")
    taken = [*(share["path"] for share in spec.shares), *["/scratch"] * spec.scratch]
    spec.volumes = volume_spec.parse(given.get("volumes"), {*members}, taken)
    if present("certificate_lifetime"):
        seconds = values.duration(given["certificate_lifetime"], "enclave_certificate_lifetime")
        if not 60 <= seconds <= 366 * 86400:
            raise BoltedError("enclave_certificate_lifetime must be from a minute to a year")
        spec.certificate_lifetime = f"{seconds // 60} minutes"
    if present("site"):
        spec.site = values.name(given["site"], "enclave_site")
    if given.get("launch"):
        spec.launch = custom_kernel.parse(given["launch"])
        _check_launch(spec)
    if present("subnet"):
        spec.subnet = str(_subnet(given["subnet"]))
    if present("policy"):
        if spec.profile == "open":
            raise BoltedError("enclave_policy needs attestation: use enclave_profile attested")
        spec.policy = TenantPolicy.parse(given["policy"]).document()
    for group in spec.all_groups():
        if group.placement and len(group.placement) < len({*group.members(spec.name)} - {*spec.parked}):
            raise BoltedError(
                f"too few nodes: {group.variable('nodes')} is {group.nodes}, "
                f"and {group.variable('placement')} names {len(group.placement)}"
            )
    return spec


def lenders(given: Mapping[str, Any]) -> list[str]:
    """The sites in enclave_borrow, and those that a placement names."""
    parts = [groups.settings(given, "", False), *groups.parse(given.get("groups") or {}, False).values()]
    named = {lender(node) for part in parts for node in part.get("placement", []) if lender(node)}
    found = sorted({*values.names(given.get("borrow"), "a site in enclave_borrow", 32), *named})
    if len(found) > MAX_LENDERS:
        raise BoltedError(f"an enclave borrows from at most {MAX_LENDERS} sites")
    return found


def _count(said: object, grouped: Mapping[str, Mapping[str, Any]]) -> int:
    total = sum(group["nodes"] for group in grouped.values())
    if said is None:
        return values.number(total, "the sum of nodes in enclave_groups", 1, MAX_NODES)
    if (count := values.number(said, "enclave_nodes", 1, MAX_NODES)) != total and grouped:
        raise BoltedError(f"enclave_nodes is {count}, and enclave_groups add up to {total}: leave enclave_nodes out")
    return count


def _check_launch(spec: Spec) -> None:
    if any(group.image for group in spec.all_groups()):
        raise BoltedError("enclave_launch boots your own kernel with no disk: leave out the image, or enclave_launch")
    for key in custom_kernel.WITHOUT:
        if getattr(spec, key):
            raise BoltedError(f"enclave_launch runs nothing of Bolted's on a node, so it cannot have enclave_{key}")


def _flags(spec: Spec, said: Mapping[str, bool]) -> None:
    for key in FLAGS:
        setattr(spec, key, said.get(key, spec.profile == "sealed" and key in SEALED))
    if spec.profile == "sealed" and "require_memory_encryption" not in said:
        spec.require_memory_encryption = None
    for key, needed in (("ephemeral", "encrypt_disk"), ("ipsec_padding", "ipsec")):
        if getattr(spec, key):
            if said.get(needed) is False:
                raise BoltedError(f"enclave_{key} needs enclave_{needed}: turn that on, or leave it out")
            setattr(spec, needed, True)
    for key in (*SEALED, "require_memory_encryption"):
        if spec.profile == "open" and getattr(spec, key):
            raise BoltedError(f"enclave_{key} needs attestation: use enclave_profile attested")
    if spec.profile == "sealed" and not spec.ipsec:
        raise BoltedError("a sealed enclave cannot do without enclave_ipsec, since the provider carries its packets")
    for network in spec.networks:
        if spec.ipsec and not network["cleartext"]:
            raise BoltedError(
                f"IPsec does not cover {network['name']} in enclave_networks: give it 'cleartext: true' to accept that"
            )


def _subnet(value: object) -> IPv4Network:
    subnet = values.network(value, "enclave_subnet")
    if not any(subnet.subnet_of(block) for block in PRIVATE):
        raise BoltedError(f"enclave_subnet {subnet} is not private: choose one within {', '.join(map(str, PRIVATE))}")
    return subnet
