"""systemd, as far as it runs one tgtd for each disk on the warden's order."""

import shlex

from .tgt import Tgt


class DiskUnits:
    """`spawn(job)` starts a task on the gateway, and `sleep` pauses it."""

    def __init__(self, cluster, orders, edge, spawn, sleep):
        self._cluster, self._orders, self._edge, self._spawn, self._sleep = cluster, orders, edge, spawn, sleep
        self.daemons = {}  # by port; None while it is starting

    def targets(self):
        return [target for tgt in self.daemons.values() if tgt for target in tgt.targets.values()]

    def systemctl(self, arguments):
        ports = [int(word.partition("@")[2].partition(".")[0]) for word in arguments if word.endswith(".service")]
        if "list-units" in arguments:
            states = {port: "active running" if tgt else "activating start-post" for port, tgt in self.daemons.items()}
            return "".join(f"bolted-disk@{port}.service loaded {state} iSCSI\n" for port, state in states.items())
        for port in ports:
            self._edge(f"tgt {'stop' if 'stop' in arguments else 'start'} {port}")
            if "stop" in arguments:
                self._stop(port)
            elif port not in self.daemons and not self._start(port):
                self._spawn(lambda port=port: self._keep_starting(port))
        return ""

    def _start(self, port):
        """A tgtd that cannot open its image is started again, and listens only once it can."""
        tgt, self.daemons[port] = Tgt(self._cluster), None
        for line in (self._orders / str(port)).read_text().splitlines()[1:]:
            if " portal " not in line and tgt.tgtadm(shlex.split(line)[3:] if "'" in line else line.split()[3:])[0]:
                tgt.restart()
                return False
        tgt.edge, self.daemons[port] = self._edge, tgt
        return True

    def _keep_starting(self, port):
        while True:
            self._sleep(0)
            if self.daemons.get(port, True) or self._start(port):
                return

    def _stop(self, port):
        if tgt := self.daemons.pop(port, None):
            tgt.edge = lambda what: None
            tgt.tgtadm(["--mode", "target", "--op", "delete", "--force", "--tid", "1"])
            tgt.restart()

    def power_off(self):
        for tgt in filter(None, self.daemons.values()):
            tgt.restart()
        self.daemons.clear()
