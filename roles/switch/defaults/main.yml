---
switch_driver: ovs
switch_bridge: br-bolted
switch_datapath: system
