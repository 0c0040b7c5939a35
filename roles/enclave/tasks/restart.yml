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
