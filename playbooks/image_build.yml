---
- name: Build a Debian image
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Build a Debian image
      ansible.builtin.import_role:
        name: bolted.metal.image_build
