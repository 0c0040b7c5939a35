---
- name: Show an enclave
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Show an enclave
      ansible.builtin.import_role:
        name: bolted.metal.enclave
        tasks_from: status
