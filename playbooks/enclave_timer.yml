---
- name: Keep an enclave up unattended
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Keep an enclave up unattended
      ansible.builtin.import_role:
        name: bolted.metal.enclave_timer
