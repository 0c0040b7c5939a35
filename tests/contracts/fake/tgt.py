"""The fake tgt, on the fake Ceph."""

from simulation.fakes.tgt import Tgt


class Rig(Tgt):
    def __init__(self, ceph):
        super().__init__(ceph.cluster)

    def close(self):
        pass
