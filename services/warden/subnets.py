"""Chooses subnets for new enclaves."""

import threading
from collections.abc import Collection
from ipaddress import IPv4Network

from .host import Refused

AUTOMATIC = IPv4Network("10.128.0.0/9")
PREFIX = 22
OFFER_SECONDS = 3600


class Subnets:
    """An offer is kept for a while, so that two creates at once do not get the same one."""

    def __init__(self) -> None:
        self._offers: dict[str, tuple[IPv4Network, float]] = {}
        self._lock = threading.Lock()

    def offer(self, name: str, used: Collection[IPv4Network], now: float) -> IPv4Network:
        with self._lock:
            self._offers = {key: one for key, one in self._offers.items() if key != name and now < one[1]}
            offered = {subnet for subnet, _ in self._offers.values()}
            for subnet in AUTOMATIC.subnets(new_prefix=PREFIX):
                if subnet not in offered and not any(subnet.overlaps(other) for other in used):
                    self._offers[name] = (subnet, now + OFFER_SECONDS)
                    return subnet
        raise Refused(f"the gateway has no free subnet in {AUTOMATIC}: set enclave_subnet")

    def withdraw(self, name: str) -> None:
        with self._lock:
            self._offers.pop(name, None)
