"""The keys of the line between an enclave's gateway and a lender's, and what the lender's end carries."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field

from cryptography import x509
from cryptography.hazmat.primitives import hashes

from .. import certificates
from ..client.site import Site
from ..client.warden.arguments import Lending, LinkKeys, LoanTerms

# What is left of 1,500 bytes between the gateways, once the line has wrapped a tagged frame.
MTU = 1400


@dataclass
class Loan:
    home_keys: LinkKeys = field(repr=False)  # for the enclave's own gateway
    lender_keys: LinkKeys = field(repr=False)
    terms: LoanTerms | None = field(default=None, repr=False)  # for the home end; without them there is no line

    @classmethod
    def new(cls) -> "Loan":
        """Each end has a certificate of its own making, and knows the other's by its digest."""
        ends, mask = [certificates.new_authority("line") for _ in range(2)], secrets.token_hex(256)
        digests = [
            x509.load_pem_x509_certificate(end["certificate"].encode()).fingerprint(hashes.SHA256()).hex()
            for end in ends
        ]
        home_keys, lender_keys = (
            LinkKeys(key=end["key"], certificate=end["certificate"], peer=peer, mask=mask)
            for end, peer in zip(ends, reversed(digests), strict=True)
        )
        return cls(home_keys, lender_keys)


def carry(site: Site, lender: str, enclave: str, fingerprint: str, loan: Loan, vlans: Iterable[int]) -> int:
    """Have the lender's gateway put exactly these VLANs on the line. Return the port where it listens."""
    lending = Lending(key=fingerprint, keys=loan.lender_keys, vlans=sorted(vlans))
    return site.lenders[lender].warden.set_lending(enclave, lending)
