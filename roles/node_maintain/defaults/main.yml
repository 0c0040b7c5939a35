---
node_maintain_reason: maintenance
node_maintain_done: false
node_maintain_site:
