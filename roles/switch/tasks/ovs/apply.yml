---
- name: Set the ports in one transaction
  bolted.metal.ovs_ports:
    bridge: "{{ switch_bridge }}"
    ports: "{{ switch_ports }}"
  register: __switch_read_back
