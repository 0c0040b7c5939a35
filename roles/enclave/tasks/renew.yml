---
- name: Start the leases of the enclave's nodes anew
  bolted.metal.enclave_lease:
    name: "{{ enclave_name | default('') }}"
    chosen_site: "{{ enclave_site | default(none) }}"
