---
- name: Check the member, and name its guest
  bolted.metal.enclave_guest:
    enclave: "{{ bolted_enclave | default('') }}"
    member: "{{ inventory_hostname }}"
    settings:
      name: "{{ guest_name | default(none) }}"
      image: "{{ guest_image | default(none) }}"
      memory: "{{ guest_memory | default(none) }}"
      cpus: "{{ guest_cpus | default(none) }}"
      disk_size: "{{ guest_disk_size | default(none) }}"
      kernel_arguments: "{{ guest_kernel_arguments | default(none) }}"
      secrets: "{{ guest_secrets | default(none) }}"
      state: "{{ guest_state | default(none) }}"
  throttle: 1

# One host of each enclave does this for all, so that their guests go through the gate together.
- name: Repeat the enclave's last create
  ansible.builtin.include_role:
    name: bolted.metal.enclave
    rolespec_validate: false
    apply:
      delegate_to: localhost
      any_errors_fatal: true
  vars:
    enclave_name: "{{ bolted_enclave }}"
    enclave_unattended: true
  when: inventory_hostname == __guest_first and not ansible_check_mode
