---
- name: Recover rejected nodes
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Recover rejected nodes
      ansible.builtin.import_role:
        name: bolted.metal.node_recover
