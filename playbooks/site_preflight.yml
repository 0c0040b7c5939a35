---
- name: Check the inventory
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check the inventory
      ansible.builtin.import_role:
        name: bolted.metal.site
        tasks_from: check

- name: Ask the BMCs, from the one host that reaches them
  hosts: bolted_isolation
  gather_facts: false
  become: true
  tasks:
    - name: List each server's TPM, boot mode and firmware
      ansible.builtin.import_role:
        name: bolted.metal.isolation
        tasks_from: preflight
      vars:
        isolation_site: "{{ hostvars.localhost.site_facts }}"
