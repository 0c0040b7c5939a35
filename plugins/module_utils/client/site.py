"""A site's services, for the length of one task."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from .gateway import Gateway
from .home import SiteConfig, site_config
from .isolation import Isolation
from .keylime import Keylime

Say = Callable[[str], None]


@dataclass(frozen=True)
class Site:
    config: SiteConfig
    service: Isolation
    gateway: Gateway
    keylime: Keylime
    say: Say


@contextmanager
def connect(name: str | None, say: Say) -> Iterator[Site]:
    config = site_config(name)
    with closing(Gateway(config)) as gateway:
        yield Site(config, Isolation(config), gateway, Keylime(gateway), say)
