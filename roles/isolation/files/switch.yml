---
- name: Change one switch
  hosts: all
  gather_facts: false
  tasks:
    - name: Set its ports
      ansible.builtin.import_role:
        name: bolted.metal.switch
        tasks_from: apply
