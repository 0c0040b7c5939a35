"""The service's parts, put together."""

from .audit import Auditor
from .bmc import Connect
from .config import Site
from .fabric import Driver, Fabric
from .nodes import Nodes
from .power import Power
from .restore import catch_up
from .store import Store


class Service:
    def __init__(self, site: Site, store: Store, driver: Driver, connect: Connect) -> None:
        self.site, self.store = site, store
        self.fabric, self.power = Fabric(site, store, driver), Power(site, connect, store.path.with_name("consoles"))
        self.nodes = Nodes(site, store, self.fabric, self.power)
        self.auditor = Auditor(site, store, self.fabric, self.power)
        catch_up(site, store, self.fabric, self.power)
        with store.transaction() as db:
            for (name,) in db.execute("SELECT name FROM nodes WHERE vlan IS NOT NULL"):
                self.power.consoles[name].start()
