---
- name: Release the qualification's enclave, and delete its disk
  ansible.builtin.include_role:
    name: bolted.metal.enclave
    tasks_from: release
  vars:
    enclave_name: "{{ __site_qualify.enclave }}"
    enclave_site: "{{ site_qualify_site }}"
    enclave_delete_disks: "{{ __site_qualify.enclave }}"
