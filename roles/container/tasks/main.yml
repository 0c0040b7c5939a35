---
- name: Name the container, allow its image, and have the member run it
  bolted.metal.enclave_container:
    enclave: "{{ bolted_enclave | default('') }}"
    member: "{{ inventory_hostname }}"
    settings:
      name: "{{ container_name | default(none) }}"
      archive: "{{ container_archive | default(none) }}"
      digest: "{{ container_digest | default(none) }}"
      command: "{{ container_command | default(none) }}"
      environment: "{{ container_environment | default(none) }}"
      ports: "{{ container_ports | default(none) }}"
      secrets: "{{ container_secrets | default(none) }}"
      volume: "{{ container_volume | default(none) }}"
      output_to: "{{ container_output_to | default(none) }}"
      state: "{{ container_state | default(none) }}"
  throttle: 1
