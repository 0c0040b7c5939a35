---
- name: Tidy up and report
  block:
    - name: Leave no airlock behind
      bolted.metal.enclave_step:
        name: "{{ __enclave_plan.name }}"
        step: settle

    - name: Write status.json, and check that the run did all that was asked
      bolted.metal.enclave_info:
        name: "{{ __enclave_plan.name }}"
        after_run: true

    - name: Delete the disks and keys
      bolted.metal.enclave_step:
        name: "{{ __enclave_plan.name }}"
        step: delete
      when: __enclave_plan.delete_disks | default(false)
  always:
    - name: Unlock the enclave
      bolted.metal.enclave_step:
        name: "{{ __enclave_plan.name }}"
        step: unlock
