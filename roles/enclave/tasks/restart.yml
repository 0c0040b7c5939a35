---
- name: Shut down {{ __enclave_group | join(', ') }}
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: restart
    members: "{{ __enclave_group }}"

- name: Admit them again
  ansible.builtin.include_tasks: wave.yml

- name: Go no further if one did not come back
  ansible.builtin.fail:
    msg: "{{ __enclave_wave.waiting | join(', ') }} did not come back, so no other member was rebooted"
  when: __enclave_wave.waiting | length > 0

- name: Go no further if one did not shut down
  ansible.builtin.fail:
    msg: "{{ __enclave_wave.running_on | join(', ') }} did not shut down, so no further member was rebooted"
  when: __enclave_wave.running_on | length > 0
