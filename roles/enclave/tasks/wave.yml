---
# One wave of admission. Each step works on all the nodes that are ready for it, and turns away those that fail it.
# A node that lags stays at its step, and the next wave takes it up there.
- name: 1. Take nodes, and put each alone in an airlock
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: take

- name: 2. Power on, and wait for firmware to scrub memory, measure our claim and answer
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: power_on
  register: __enclave_answering

- name: 3. The gate
  when: __enclave_plan.profile != 'open'
  block:
    # The enrolled TPM, a restricted key, our nonce and the transport key (trust rule 3). The node's baseline,
    # LinuxBoot alone, its real command line and initrd, and our claim with nothing launched (trust rule 4).
    - name: 3. The gate, first half. Judge each node's evidence on this controller
      bolted.metal.enclave_step:
        name: "{{ __enclave_plan.name }}"
        step: judge

    - name: 3. The gate, second half. Have Keylime pass each node too
      bolted.metal.enclave_step:
        name: "{{ __enclave_plan.name }}"
        step: keylime
      register: __enclave_passed

- name: Run the tenant's tasks before admission
  ansible.builtin.include_tasks: "{{ __enclave_plan.hooks.before_admission }}"
  vars:
    bolted_nodes: "{{ __enclave_passed.cleared | default(__enclave_answering.cleared) }}"  # noqa: var-naming[no-role-prefix]
  when: __enclave_plan.hooks.before_admission != '' and bolted_nodes | length > 0

- name: 4. Deliver each node's signed payload by the split key
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: deliver

- name: 5. Move the ports to the enclave, have each node prove its key again, and open its disk
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: join

- name: 6. Launch, and wait for SSH to answer with the host key from the payload
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: launch
  register: __enclave_wave

- name: Tell the other members of new host keys
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: update
  when: __enclave_wave.behind > 0

- name: Start the new members' containers
  bolted.metal.enclave_step:
    name: "{{ __enclave_plan.name }}"
    step: contain
  when: __enclave_wave.containing > 0

- name: Run the tenant's tasks after admission
  ansible.builtin.include_tasks: after_admission.yml
  when: __enclave_plan.hooks.after_admission != '' and __enclave_wave.admitted | length > 0

- name: Follow with a wave for the nodes that lag, and for replacements
  ansible.builtin.include_tasks: wave.yml
  when: __enclave_wave.more
