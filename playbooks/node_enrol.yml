---
- name: Enrol nodes
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Enrol nodes
      ansible.builtin.import_role:
        name: bolted.metal.node_enrol
