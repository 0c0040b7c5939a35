---
- name: Boot each node in an airlock, check its TPM and cables, and learn its baseline and hardware
  bolted.metal.node_enrolment:
    nodes: "{{ node_enrol_nodes }}"
    new_tpm: "{{ node_enrol_new_tpm }}"
    memory_encryption: "{{ node_enrol_memory_encryption }}"
    chosen_site: "{{ node_enrol_site }}"
    ek_roots: "{{ node_enrol_ek_roots }}"
    applications: "{{ node_enrol_applications }}"
