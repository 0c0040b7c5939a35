---
- name: Shut the members down, cut their ports and power, and close their disks
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: stop

- name: Scrub and attest each node in an airlock, then free it
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: scrub
  when: __enclave_plan.profile != 'open'

- name: Free the nodes
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: free
  when: __enclave_plan.profile == 'open'
