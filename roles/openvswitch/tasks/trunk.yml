---
- name: List the bridge's ports
  ansible.builtin.command: ovs-vsctl --format=csv --no-headings --data=bare --columns=name,external_ids list port
  register: __openvswitch_ports
  check_mode: false
  changed_when: false

- name: Put the trunk's NIC on the bridge, or a bond of its NICs
  ansible.builtin.command:
    argv: "{{ ['ovs-vsctl', __openvswitch_unplug, __openvswitch_plug, openvswitch_columns | default([])] | flatten }}"
  vars:
    __openvswitch_unplug: >-
      {{ (['bolted-trunk'] + openvswitch_links) | map('regex_replace', '^', '-- --if-exists del-port ') | map('split') }}
    __openvswitch_plug: "{{ __openvswitch_bond if openvswitch_links[1:] else __openvswitch_single }}"
    __openvswitch_mark: links={{ openvswitch_links | join('_') }}
    __openvswitch_single: [--, add-port, "{{ openvswitch_bridge }}", "{{ openvswitch_links }}", vlan_mode=trunk]
    __openvswitch_bond: [--, add-bond, "{{ openvswitch_bridge }}", bolted-trunk, "{{ openvswitch_links }}", vlan_mode=trunk,
                         lacp=active, bond_mode=balance-tcp, other_config:lacp-time=fast, "external_ids:{{ __openvswitch_mark }}"]
    __openvswitch_row: "{{ 'bolted-trunk,' ~ __openvswitch_mark if openvswitch_links[1:] else openvswitch_links[0] ~ ',' }}"
  when: __openvswitch_row not in __openvswitch_ports.stdout_lines
  changed_when: true
