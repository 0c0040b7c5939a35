---
- name: Alter a node, and start watching the switch
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Alter the flash of node2
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/../../lab/fault", node2, firmware]
      changed_when: true

    - name: Record every change of a port's VLAN, and what node1 and node2 are sent
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/../../lab/ssh", switch1, "systemd-run --collect {{ item }}"]
      changed_when: true
      loop:
        - --unit watch-ports ovsdb-client monitor Port name,tag --format=csv --data=bare
        - --unit watch-node1 tcpdump -Z root -U -i swp1 -w /root/node1.pcap tcp port 9002
        - --unit watch-node2 tcpdump -Z root -U -i swp2 -w /root/node2.pcap tcp port 9002 or tcp port 3260
