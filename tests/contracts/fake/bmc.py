"""The fake BMC, on a server that counts its boots."""

from contextlib import contextmanager

from simulation.fakes.bmc import Bmc


class Server:
    is_on, boots = False, 0

    def power_on(self):
        self.is_on, self.boots = True, self.boots + 1

    def power_off(self):
        self.is_on = False


class Rig:
    """One fake stands for both protocols."""

    def __init__(self, protocol, folder):
        self.server = Server()
        self.controller = Bmc(self.server)
        self.controller.users.add("bolted")

    def close(self):
        pass

    @contextmanager
    def down(self):
        self.controller.dead = True
        yield
        self.controller.dead = False
