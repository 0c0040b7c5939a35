---
- name: Build the firmware
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Build the firmware
      ansible.builtin.import_role:
        name: bolted.metal.firmware_build
