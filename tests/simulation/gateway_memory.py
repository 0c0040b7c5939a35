"""What a gateway can be expected to have left in Ceph, from when it and Ceph were up. No product can do more."""

from collections import defaultdict

from . import layout

# In a calm of this length, the warden's standing jobs have stored all that it knew.
CALM_SECONDS = 20


class GatewayMemory:
    def __init__(self, site):
        self._site = site
        self._disturbed = defaultdict(float)  # when each project's gateway last could not write to Ceph
        self._safe = defaultdict(float)  # the end of its last calm

    def look(self):
        now = self._site.scheduler.now
        for project in layout.PROJECTS:
            has_ceph = self._site.ceph.up and not self._site.ceph.pools[layout.pool(project)].quota
            if not (has_ceph and self._site.gateways[project].warden_process.alive):
                self._disturbed[project] = now
            elif now - self._disturbed[project] >= CALM_SECONDS:
                self._safe[project] = now

    def disturb(self, project):
        self.look()
        self._disturbed[project] = self._site.scheduler.now

    def may_lack(self, project, moment):
        """Say whether Ceph may lack what the gateway learnt at that moment."""
        self.look()
        return moment >= self._safe[project]
