"""All that a filer is told. On a filer host it comes from a tenant, so every text has a pattern."""

import hmac
import zlib
from ipaddress import IPv4Address
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Word = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$")]
ShareName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9-]{0,31}$")]

FIRST_PORT, MAX_FILERS = 20000, 256  # the gateway's firewall guards these, two for each filer
GUEST = 65534  # owns every file of an SMB share


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class Cluster(Model):
    fsid: Word
    monitors: list[IPv4Address] = Field(min_length=1, max_length=32)
    filesystem: Word
    pool: Word


class Host(Model):
    """The project's container on a filer host."""

    address: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]{0,252}$")]
    port: int = Field(ge=1, le=65535)
    host_key: Annotated[str, StringConstraints(pattern=r"^ssh-ed25519 [A-Za-z0-9+/]+$")]


class Encryption(Model):
    key: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
    size: int = Field(gt=0)
    new: bool  # only then may it be formatted


class Share(Model):
    number: int = Field(ge=1, le=65535)  # it is in every NFS file handle, so it never changes
    protocol: Literal["nfs", "smb"]
    encryption: Encryption | None = None


class Job(Model):
    share: ShareName
    snapshot: Word | None  # to go back to
    convert: Encryption | None = None  # to btrfs; with neither this nor a snapshot, the share is deleted


class Order(Model):
    format: Literal[1] = 1
    cluster: Cluster
    project: Word  # its name in Ceph: of its folder and its namespace, and with ".filer" of the user
    key: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9+/=]{16,200}$")]
    folder: Word  # the enclave's
    number: int = Field(0, ge=0, lt=MAX_FILERS)
    shares: dict[ShareName, Share] = Field({}, max_length=64)
    host: Host | None = None
    job: Job | None = None

    @property
    def user(self) -> str:
        return f"{self.project}.filer"

    @property
    def server_name(self) -> str:
        """It names NFS-Ganesha's CephFS sessions. Any project that knew it could end them, so it is secret."""
        return hmac.new(self.key.encode(), self.folder.encode(), "sha256").hexdigest()[:32]

    def path(self, share: str = "") -> str:
        return f"/{self.project}/{self.folder}/{share}".rstrip("/")

    def served_by(self, protocol: str) -> dict[str, Share]:
        return {name: share for name, share in self.shares.items() if share.protocol == protocol}

    def ports(self) -> list[int]:
        return sorted({port(self.number, share.protocol) for share in self.shares.values()})


def port(number: int, protocol: str) -> int:
    return FIRST_PORT + 2 * number + (protocol == "smb")


def node_id(folder: str) -> int:
    """NFS-Ganesha names its record of an enclave's clients after this."""
    return zlib.crc32(folder.encode()) >> 1
