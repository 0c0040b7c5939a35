---
site_folder: ~/.config/bolted-site/{{ site_name }}
site_port: 8443
site_airlock_timeout: 3600
site_warm_nodes: 0
site_boot_timeout: 900
site_kernel_arguments: ""
site_audit_interval: 900
site_mtu: 1500
site_uplinks: []
site_pairs: []
site_node_settings: {}
site_netbox: {}
site_remove_nodes: []
site_networks: {}
site_ceph: {}
site_machines: {}
site_reinstall: []
site_rotate: []
site_adopt: []
site_hosts:
  switches: "{{ groups.bolted_switches | default([]) }}"
  isolation: "{{ groups.bolted_isolation | default([]) }}"
  ceph: "{{ groups.bolted_ceph | default([]) }}"
  filers: "{{ groups.bolted_filers | default([]) }}"
  gateways: "{{ groups.bolted_gateways | default([]) }}"
  gateway_hosts: "{{ groups.bolted_gateway_hosts | default([]) }}"
