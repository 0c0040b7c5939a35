"""The site as `site_deploy` describes it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, SecretStr


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class Port(Frozen):
    switch: str
    name: str


class Bmc(Frozen):
    address: str
    port: int = 623
    username: str
    password: SecretStr
    cipher_suite: int | None = None


class Node(Frozen):
    mac: str
    port: Port
    bmc: Bmc
    by_name_only: bool = False


class Project(Frozen):
    token_sha256: str
    gateway: Port
    provider: bool = False
    max_rejections: int


class Site(Frozen):
    format: Literal[1]
    vlans: list[int]
    airlock_timeout: float
    nodes: dict[str, Node]
    projects: dict[str, Project]
