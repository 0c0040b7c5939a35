---
- name: Look at the gateways
  hosts: "{{ groups.bolted_gateways | default([]) }}"
  gather_facts: false
  ignore_unreachable: true
  tasks:
    - name: Check the age of the gateways' firmware
      ansible.builtin.import_role:
        name: bolted.metal.site
        tasks_from: firmware

    - name: Try the gateways' fences
      ansible.builtin.import_role:
        name: bolted.metal.site
        tasks_from: fences

- name: Compare the switches and BMCs with the database
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Compare the switches and BMCs with the database
      ansible.builtin.import_role:
        name: bolted.metal.site_audit

    - name: Say what an audit with no inventory leaves out
      ansible.builtin.debug:
        msg: "Warning: the gateways' fences were not tried. To try them, give this playbook the site's inventory."
      when: groups.bolted_gateways is undefined
