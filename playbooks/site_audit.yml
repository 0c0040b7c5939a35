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

- name: Look at the gateway hosts
  hosts: "{{ groups.bolted_gateway_hosts | default([]) }}"
  gather_facts: false
  become: true
  ignore_unreachable: true
  tasks:
    - name: Ask where the machines run
      bolted.metal.gateway_cluster_info:
      register: __site_audit_cluster

- name: Compare the switches and BMCs with the database
  hosts: localhost
  gather_facts: false
  vars:
    __site_audit_asked: >-
      {{ groups.bolted_gateway_hosts | default([]) | map('extract', hostvars) | selectattr('__site_audit_cluster', 'defined') }}
    __site_audit_hosts: >-
      {{ dict(__site_audit_asked | map(attribute='inventory_hostname')
              | zip(__site_audit_asked | map(attribute='__site_audit_cluster'))) }}
  tasks:
    - name: Compare the switches and BMCs with the database
      ansible.builtin.import_role:
        name: bolted.metal.site_audit

    - name: Say what an audit with no inventory leaves out
      ansible.builtin.debug:
        msg: "Warning: the gateways' fences were not tried. To try them, give this playbook the site's inventory."
      when: groups.bolted_gateways is undefined and groups.bolted_gateway_hosts is undefined
