"""A site's services, with those of the sites that it borrows from, for the length of one task."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace

from .federation import Federation
from .gateway import Gateway, GatewayDown
from .home import SiteConfig, site_config
from .isolation import ServiceDown
from .keylime import Keylime
from .warden import Warden

Say = Callable[[str], None]


@dataclass(frozen=True)
class Lender:
    config: SiteConfig
    warden: Warden


@dataclass(frozen=True)
class Site:
    config: SiteConfig
    service: Federation
    gateway: Gateway
    warden: Warden
    keylime: Keylime
    say: Say
    lenders: Mapping[str, Lender] = field(default_factory=dict)


@contextmanager
def connect(
    name: str | None, say: Say, borrow: Iterable[str] = (), down: Mapping[str, str] | None = None
) -> Iterator[Site]:
    """Connect to a site and its lenders. Of several sites, any that is silent or in `down` is left out."""
    config = site_config(name)
    others = [site_config(one) for one in sorted({*borrow} - {config.name})]
    config = replace(config, boot_timeout=max(one.boot_timeout for one in (config, *others)))
    with ExitStack() as stack:
        gateway, *theirs = (stack.enter_context(closing(Gateway(one))) for one in (config, *others))
        lenders = {one.name: Lender(one, Warden(far)) for one, far in zip(others, theirs, strict=True)}
        warden = Warden(gateway)
        site = Site(config, Federation(config, others), gateway, warden, Keylime(warden), say, lenders)
        if lenders:
            site.service.down.update(down or {})
            _probe(site)
        yield site


def _probe(site: Site) -> None:
    for name, service in site.service.up().items():
        try:
            service.caller()
            if name in site.lenders:
                site.lenders[name].warden.describe()
        except (ServiceDown, GatewayDown) as error:
            site.service.down[name] = f"site {name or site.config.name} is down: {error}"
