"""The fake Ceph, on a clock that moves only when a test waits."""

import time
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace
from unittest import mock

from simulation.fakes import ceph, rados, rbd


class Killed(BaseException):
    pass


class Rig:
    rados, rbd = rados, rbd

    def __init__(self):
        self.cluster, self._now, self._patches = ceph.Cluster(), time.time(), ExitStack()
        self._patches.enter_context(mock.patch.object(rados, "cluster", self.cluster))
        clock = SimpleNamespace(time=lambda: self._now, monotonic=lambda: self._now)
        self._patches.enter_context(mock.patch.object(ceph, "time", clock))
        self.cluster.add_pool("own")
        self.cluster.add_pool("public")
        self.cluster.add_user("tenant", writes=["own"], reads=["public"])
        self.cluster.add_user("provider", writes=["public"])

    def close(self):
        self._patches.close()

    def connect(self, user):
        client = rados.Rados(user)
        client.connect()
        return client

    def sleep(self, seconds):
        self._now += seconds

    def wait_until(self, condition):
        assert condition()

    def set_quota(self, size, full):
        self.cluster.set_quota("own", size)
        assert self.cluster.pools["own"].is_full() == full

    @contextmanager
    def down(self):
        self.cluster.up = False
        yield
        self.cluster.up = True

    def kill_in_rollback(self, name, snapshot):
        def edge(what):
            if "object 9 " in what:
                raise Killed

        with mock.patch.object(self.cluster, "edge", edge), suppress(Killed):
            rbd.Image(self.connect("tenant").open_ioctx("own"), name).rollback_to_snap(snapshot)
