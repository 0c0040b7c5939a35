---
- name: Take nodes out of service, or put them back
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Take nodes out of service, or put them back
      ansible.builtin.import_role:
        name: bolted.metal.node_maintain
