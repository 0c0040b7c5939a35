"""A server's BMC, as the isolation service's `Controller`."""

from isolation.bmc import Survey
from isolation.states import Refused


class Bmc:
    """`server` has `is_on`, `power_on()` and `power_off()`. An order for the state that it is in does nothing."""

    def __init__(self, server, edge=lambda what: None):
        self._server, self._edge = server, edge
        self.dead = False  # It does not answer, and the server's power stays as it is.
        self.users = set()
        self._bios, self._next_bios = {}, {}

    def _reach(self):
        if self.dead:
            raise Refused("bmc", "its BMC does not answer, or refuses the service's login")

    def _order(self, what):
        self._edge(f"bmc {what}")
        self._reach()

    def is_on(self):
        self._reach()
        return self._server.is_on

    def switch_on(self):
        self._order("switch on")
        if not self._server.is_on:
            self._bios |= self._next_bios
            self._server.power_on()

    def switch_off(self):
        self._order("switch off")
        if self._server.is_on:
            self._server.power_off()

    def accounts(self):
        self._reach()
        return set(self.users)

    def survey(self):
        self._reach()
        return Survey(firmware="BMC 1.0", bios=dict(self._bios))

    def set_bios(self, attributes):
        self._order("set BIOS")
        self._next_bios |= attributes
