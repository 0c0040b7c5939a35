---
node_recover_nodes: []
node_recover_site:
