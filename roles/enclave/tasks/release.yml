---
- name: Check the request and plan the run
  bolted.metal.enclave_plan:
    intent: release
    settings: "{{ __enclave_settings }}"
  register: __enclave_plan

- name: Empty the enclave
  when: __enclave_plan.profile != ''
  block:
    - name: Release the members
      ansible.builtin.include_tasks: leave.yml
      when: __enclave_plan.leaving > 0

    - name: Give up the enclave's VLAN
      bolted.metal.enclave_step:
        name: "{{ __enclave_plan.name }}"
        step: close
  always:
    - name: Finish the run
      ansible.builtin.import_tasks: finish.yml
