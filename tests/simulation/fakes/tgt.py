"""One gateway's tgtd: its iSCSI targets on RBD images, and the initiators' sessions."""

from functools import partial
from ipaddress import ip_address, ip_network
from itertools import count

from . import tgtadm
from .ceph import Backlog, CephError


class Unit:
    """A logical unit. tgt reads the image's size once, so it does not see a later resize."""

    def __init__(self, access, path, image):
        self.access, self.path, self.image = access, path, image
        self.size, self.readonly = image.size, False
        self.in_flight = Backlog(access.cluster)
        image.watch()

    def close(self, died=False):
        self.in_flight.clear()
        self.image.unwatch(died)

    def store(self, offset, data):
        self.access.writing()
        self.image.write(offset, data)


class Target:
    def __init__(self, name):
        self.name = name
        self.luns = {}  # all but 0, which is tgt's own controller
        self.users, self.addresses, self.initiator_names, self.sessions = [], [], [], []

    def admits(self, address, initiator_name):
        """Either list is enough. With both empty, nobody is admitted."""
        return initiator_name in self.initiator_names or any(_covers(rule, address) for rule in self.addresses)

    def close(self, died=False):
        for unit in self.luns.values():
            unit.close(died)
        for session in list(self.sessions):
            session.logout()


def _covers(rule, address):
    return rule in ("ALL", address) or ("/" in rule and ip_address(address) in ip_network(rule, strict=False))


class Session:
    """It is checked at login only, and nothing keeps two sessions from writing to one unit."""

    def __init__(self, tgt, target, number, address, initiator_name):
        self._tgt, self._target = tgt, target
        self.number, self.address, self.initiator_name = number, address, initiator_name
        self.alive = True

    def logout(self):
        if self.alive:
            self.alive = False
            self._target.sessions.remove(self)

    def image(self, lun):
        return self._unit(lun).image

    def read(self, lun, offset, length):
        unit = self._unit(lun, offset + length)
        self._carry_out(unit, unit.access.reading)
        return unit.image.read(offset, length)

    def write(self, lun, offset, data):
        self._tgt.edge(f"iscsi write {self._target.name}")
        unit = self._unit(lun, offset + len(data))
        if unit.readonly:
            raise PermissionError(f"unit {lun} is write-protected")
        self._carry_out(unit, partial(unit.store, offset, data))

    def _carry_out(self, unit, command):
        """A command that is held up stays in flight, and takes effect as soon as it can."""
        if self._tgt.stalled.requests:
            self._tgt.stalled.hold(lambda: self.alive and command())
            raise TimeoutError("tgtd does not answer")
        try:
            command()
        except CephError:
            unit.in_flight.hold(command)
            raise TimeoutError(f"{unit.path} waits for Ceph") from None

    def _unit(self, lun, end=0):
        if not self.alive:
            raise ConnectionError(f"the connection to {self._target.name} is closed")
        if lun not in self._target.luns:
            raise OSError(f"{self._target.name} has no unit {lun}")
        unit = self._target.luns[lun]
        if end > min(unit.size, unit.image.size):
            raise OSError(f"{end} is past the end of unit {lun}")
        return unit


class Tgt:
    """tgtd opens and closes images in its one main loop. While Ceph holds that up, it serves nobody."""

    def __init__(self, cluster, edge=lambda what: None):
        self.cluster, self.edge = cluster, edge
        self.targets, self.accounts = {}, {}
        self.stalled = Backlog(cluster)  # what the main loop waits for, and all that has been sent to it since
        self._session_numbers = count(1)

    def tgtadm(self, arguments):
        """Return the status, output and errors. A call that waits gives 124, as under `timeout`, and is done later."""
        return tgtadm.run(self, arguments)

    def add_target(self, tid, name):
        self.targets[tid] = Target(name)

    def add_unit(self, target, lun, access, path, image):
        target.luns[lun] = Unit(access, path, image)

    def restart(self):
        """The daemon is killed, so Ceph counts its images as in use for a while yet."""
        for target in self.targets.values():
            target.close(died=True)
        self.targets.clear()
        self.accounts.clear()
        self.stalled.clear()

    def login(self, target_name, initiator_address, user=None, secret=None, initiator_name="iqn.2026-12.test:node"):
        """A target with no account asks for no secret."""
        self.edge(f"iscsi login {target_name}")
        if self.stalled.requests:
            raise TimeoutError("tgtd does not answer")
        address = str(initiator_address)
        target = next((one for one in self.targets.values() if one.name == target_name), None)
        if target is None or not target.admits(address, initiator_name):
            raise ConnectionError(f"{target_name} was not found")
        if target.users and not (user in target.users and self.accounts[user] == secret):
            raise ConnectionError(f"{target_name} refused the secret")
        session = Session(self, target, next(self._session_numbers), address, initiator_name)
        target.sessions.append(session)
        return session
