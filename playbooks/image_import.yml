---
- name: Import an image
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Import an image
      ansible.builtin.import_role:
        name: bolted.metal.image_import
