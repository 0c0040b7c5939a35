---
node_reclaim_reason: no reason given
node_reclaim_site:
