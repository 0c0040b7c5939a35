---
- name: List the nodes that the project has or may take
  hosts: localhost
  gather_facts: false
  tasks:
    - name: List the nodes that the project has or may take
      ansible.builtin.import_role:
        name: bolted.metal.node_list
