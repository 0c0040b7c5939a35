"""A server's BMC, as the isolation service's `Controller`."""

from isolation.bmc import Busy, Silent, Survey


class Bmc:
    """`server` has `is_on`, `power_on()` and `power_off()`. An order for the state that it is in does nothing."""

    def __init__(self, server, edge=lambda what: None):
        self._server, self._edge = server, edge
        self.dead = False  # It does not answer, and the server's power stays as it is.
        self.is_moody = False  # It is busy at every other order, and does not know the power just after one.
        self._was_busy = self._is_unsure = False
        self.users = set()
        self._bios, self._next_bios = {}, {}

    def _reach(self):
        if self.dead:
            raise Silent("does not answer GET /redfish/v1/: timed out")

    def _order(self, what):
        self._edge(f"bmc {what}")
        self._reach()
        self._was_busy = self.is_moody and not self._was_busy
        if self._was_busy:
            raise Busy("answered POST with 409: job JID_42 is running")
        self._is_unsure = self.is_moody

    def is_on(self):
        self._reach()
        was_unsure, self._is_unsure = self._is_unsure, False
        return None if was_unsure else self._server.is_on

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

    def survey(self, whole=False):
        self._reach()
        return Survey(firmware="BMC 1.0", bios=dict(self._bios))

    def set_bios(self, attributes):
        self._order("set BIOS")
        self._next_bios |= attributes
        return []
