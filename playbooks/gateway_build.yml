---
- name: Build the image that gateways are cloned from
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Build the image that gateways are cloned from
      ansible.builtin.import_role:
        name: bolted.metal.gateway_build
