---
- name: Qualify a server
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Qualify a server
      ansible.builtin.import_role:
        name: bolted.metal.site_qualify
