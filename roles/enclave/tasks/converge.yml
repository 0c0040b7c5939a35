---
- name: Bring the enclave to its size
  when: not __enclave_plan.done
  block:
    - name: Tell the tenant's tasks of revocations
      ansible.builtin.include_tasks: on_revocation.yml
      when: __enclave_plan.untold | length > 0 and __enclave_plan.hooks.on_revocation != ''

    - name: Release the members that are no longer wanted
      ansible.builtin.include_tasks: leave.yml
      when: __enclave_plan.leaving > 0

    - name: Stop the members whose rescue begins or ends
      bolted.metal.enclave_step:
        name: "{{ __enclave_plan.name }}"
        step: rescue
      when: __enclave_plan.rescuing > 0

    - name: Give running members the current SSH keys and secrets
      bolted.metal.enclave_step:
        name: "{{ __enclave_plan.name }}"
        step: update
      when: __enclave_plan.behind > 0

    - name: Finish an interrupted change of containers, before their volumes change
      bolted.metal.enclave_step:
        name: "{{ __enclave_plan.name }}"
        step: contain
      when: __enclave_plan.containing > 0

    - name: Make, grow, move and delete volumes
      bolted.metal.enclave_step:
        name: "{{ __enclave_plan.name }}"
        step: attach
      when: __enclave_plan.attaching > 0

    - name: Have running members mount the current shares
      bolted.metal.enclave_step:
        name: "{{ __enclave_plan.name }}"
        step: mount
      when: __enclave_plan.mounting > 0

    - name: Start the containers that waited for their volumes
      bolted.metal.enclave_step:
        name: "{{ __enclave_plan.name }}"
        step: contain
      when: __enclave_plan.containing > 0

    - name: Admit the missing members
      ansible.builtin.include_tasks: wave.yml
      when: __enclave_plan.entering > 0
  always:
    - name: Finish the run
      ansible.builtin.import_tasks: finish.yml
