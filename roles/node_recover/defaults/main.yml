---
node_recover_nodes: []
node_recover_site:
node_recover_timer_interval: 1800
node_recover_wipe_disks: false
