---
- name: Shut the members down, cut their ports and power, and close their disks
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: stop

- name: Scrub and attest each node in an airlock, erase its local disks, then free it
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: scrub
  when: __enclave_plan.profile != 'open'

- name: Erase the local disks that may have been written, and free the nodes
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: free
  when: __enclave_plan.profile == 'open'
