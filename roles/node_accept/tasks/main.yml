---
- name: Show and accept the endorsement keys and baselines of nodes
  bolted.metal.node_acceptance:
    nodes: "{{ node_accept_nodes }}"
    preview: "{{ node_accept_preview }}"
    digest: "{{ node_accept_digest }}"
    chosen_site: "{{ node_accept_site }}"
