---
- name: Move the gateways off a gateway host
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Move the gateways off a gateway host
      ansible.builtin.import_role:
        name: bolted.metal.gateway_drain
