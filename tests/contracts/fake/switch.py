"""The fake switch."""

from contextlib import contextmanager

from simulation.fakes.switch import Port, Switch


class Rig(Switch):
    def __init__(self):
        super().__init__("switch1")

    def close(self):
        pass

    def set_by_hand(self, port, mode, *vlans):
        self.ports[port] = Port(mode, frozenset(vlans), vlans[0] if mode == "access" else None)

    @contextmanager
    def down(self):
        self.dead = True
        yield
        self.dead = False
