---
- name: Reboot an enclave's members
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Reboot an enclave's members
      ansible.builtin.import_role:
        name: bolted.metal.enclave
        tasks_from: reboot
