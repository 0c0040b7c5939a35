---
- name: Back up the isolation service's database
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Back up the isolation service's database
      ansible.builtin.import_role:
        name: bolted.metal.site_backup
