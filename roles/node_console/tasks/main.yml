---
- name: Show the serial log of one of the project's nodes
  bolted.metal.node_console_info:
    node: "{{ node_console_node }}"
    lines: "{{ node_console_lines }}"
    chosen_site: "{{ node_console_site }}"
