---
- name: Take nodes out of service, or put them back
  bolted.metal.node_maintenance:
    nodes: "{{ node_maintain_nodes }}"
    reason: "{{ node_maintain_reason }}"
    done: "{{ node_maintain_done }}"
    chosen_site: "{{ node_maintain_site }}"
