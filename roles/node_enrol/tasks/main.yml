---
- name: Boot each node in an airlock, and learn its endorsement key and baseline
  bolted.metal.node_enrolment:
    nodes: "{{ node_enrol_nodes }}"
    new_tpm: "{{ node_enrol_new_tpm }}"
    site: "{{ node_enrol_site }}"
