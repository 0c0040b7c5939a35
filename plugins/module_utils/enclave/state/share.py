"""One share in an enclave's record."""

from dataclasses import dataclass, field


@dataclass
class Share:
    number: int
    protocol: str
    size: int  # that the tenant asked for
    key: str | None = field(repr=False)  # if it is encrypted
    made_size: int = 0  # the size that it has in Ceph; once set, nothing may make or format it anew
    served: bool = False
