---
- name: Check the request and plan the run
  bolted.metal.enclave_plan:
    intent: reboot
    settings: "{{ __enclave_settings }}"
  register: __enclave_plan

- name: Reboot the members
  block:
    - name: Reboot each group in turn
      ansible.builtin.include_tasks: restart.yml
      loop: "{{ __enclave_plan.groups }}"
      loop_control:
        loop_var: __enclave_group
  always:
    - name: Finish the run
      ansible.builtin.import_tasks: finish.yml
