---
- name: Show the serial log of one of the project's nodes
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Show the serial log of one of the project's nodes
      ansible.builtin.import_role:
        name: bolted.metal.node_console
