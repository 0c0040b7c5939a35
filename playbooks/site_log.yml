---
- name: Show the audit log and node-hours
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Show the audit log and node-hours
      ansible.builtin.import_role:
        name: bolted.metal.site_log
