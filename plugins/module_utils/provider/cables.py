"""Checks that each node is on the ports, and behind the BMC, that the inventory names."""

import time
from collections.abc import Mapping

from ..airlock.airlocks import Airlocks, trouble
from ..airlock.visit import Refusal, Refusals, Stage, Visit
from ..client.agent import NoAnswer
from ..client.isolation import Node
from ..evidence.outcome import Outcome

LISTEN_SECONDS = 2
# A switch port can take this long to forward after its link comes up.
LINK_SECONDS = 90


class Listener:
    """Gathers the MACs that the gateway hears in each airlock. An airlock has one node's ports, and no other."""

    def __init__(self, airlocks: Airlocks, nodes: Mapping[str, Node]) -> None:
        self._airlocks, self._nodes, self._began, self._asked = airlocks, nodes, time.monotonic(), 0.0
        self._owners = {mac: name for name, node in nodes.items() for mac in node.macs}
        self.heard: dict[str, set[str]] = {name: set() for name in airlocks.visits}

    def strangers(self) -> Refusals:
        """The nodes whose ports have another of the site's nodes behind them."""
        if time.monotonic() - self._asked > LISTEN_SECONDS:
            self._asked = time.monotonic()
            by_vlan = self._airlocks.site.warden.heard(seconds=int(self._asked - self._began))
            for name, visit in self._airlocks.visits.items():
                self.heard[name] |= set(by_vlan.get(str(visit.vlan), []))
        return {
            name: Refusal(Outcome.CABLING, f"a port that the inventory gives it has {self._owners[mac]} on it, {mac}")
            for name, macs in self.heard.items()
            for mac in macs
            if self._owners.get(mac, name) != name
        }

    def explain(self, name: str, silence: Refusal) -> Refusal:
        if self._nodes[name].macs[0] in self.heard[name]:
            return silence
        heard = f"only {', '.join(sorted(self.heard[name]))}" if self.heard[name] else "nothing"
        return Refusal(silence.outcome, f"its ports heard {heard}, so check its cable, mac and port; {silence.detail}")

    def unheard(self, names: list[str]) -> Refusals:
        deadline = time.monotonic() + min(LINK_SECONDS, self._airlocks.site.config.boot_timeout)
        while True:
            refusals = self.strangers()
            missing = {name: set(self._nodes[name].macs) - self.heard[name] for name in names if name not in refusals}
            if not any(missing.values()) or time.monotonic() > deadline:
                return refusals | {
                    name: Refusal(Outcome.CABLING, f"its NIC {min(macs)} is on none of the ports that it is given")
                    for name, macs in missing.items()
                    if macs
                }
            time.sleep(0.5)


def check_bmcs(airlocks: Airlocks) -> Refusals:
    """Switch the nodes off one by one. Each must answer until its own BMC is told, and no longer."""

    def answers(visit: Visit, timeout: float) -> bool:
        try:
            return bool(airlocks.agent(visit).ask("/bolted/v1/status", timeout=timeout))
        except NoAnswer:
            return False

    refusals: Refusals = {}
    for visit in airlocks.at(Stage.JUDGED):
        if not answers(visit, 20):
            refusals[visit.node] = Refusal(Outcome.CABLING, "it lost power when another node's BMC was told to cut it")
        elif failed := trouble(airlocks.site.service.power([visit.node], on=False)):
            refusals |= failed
        elif answers(visit, 1):
            refusals[visit.node] = Refusal(Outcome.CABLING, "it runs on after its BMC cut the power: check its bmc")
    return refusals
