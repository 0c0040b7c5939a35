---
- name: Take nodes back from their tenants
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Take nodes back from their tenants
      ansible.builtin.import_role:
        name: bolted.metal.node_reclaim
