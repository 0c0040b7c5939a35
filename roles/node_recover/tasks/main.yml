---
- name: Scrub and attest each rejected node, and free those that pass
  bolted.metal.node_recovery:
    nodes: "{{ node_recover_nodes }}"
    site: "{{ node_recover_site }}"
