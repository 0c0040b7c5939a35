---
- name: Compare the switches and BMCs with the database
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Compare the switches and BMCs with the database
      ansible.builtin.import_role:
        name: bolted.metal.site_audit
