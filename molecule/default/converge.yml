---
- name: Create an enclave of two, from three nodes
  ansible.builtin.import_playbook: bolted.metal.enclave_create
  vars:
    enclave_name: research
    enclave_image: debian
    enclave_nodes: 2
    enclave_placement: [node1, node2, node3]
