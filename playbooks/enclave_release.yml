---
- name: Release an enclave
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Release an enclave
      ansible.builtin.import_role:
        name: bolted.metal.enclave
        tasks_from: release
