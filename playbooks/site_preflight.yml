---
- name: Check the inventory
  hosts: localhost
  check_mode: false  # A preflight is itself a rehearsal.
  gather_facts: false
  tasks:
    - name: Check the inventory
      ansible.builtin.import_role:
        name: bolted.metal.site
        tasks_from: check

- name: Ask the BMCs, from the one host that reaches them
  hosts: bolted_isolation
  check_mode: false
  gather_facts: false
  become: true
  tasks:
    - name: Check each server's settings
      ansible.builtin.import_role:
        name: bolted.metal.isolation
        tasks_from: preflight
      vars:
        isolation_site: "{{ hostvars.localhost.site_facts }}"
        isolation_fix: "{{ site_preflight_fix | default([]) }}"
