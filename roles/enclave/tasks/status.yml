---
- name: Observe the enclave and write status.json
  bolted.metal.enclave_info:
    name: "{{ enclave_name }}"
