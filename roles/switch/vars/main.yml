---
__switch_packages: [nftables, iproute2]
__switch_ports: "{{ switch_site.switches[inventory_hostname].ports }}"
