---
- name: Take nodes back from their tenants
  bolted.metal.node_reclamation:
    nodes: "{{ node_reclaim_nodes }}"
    reason: "{{ node_reclaim_reason }}"
    chosen_site: "{{ node_reclaim_site }}"
