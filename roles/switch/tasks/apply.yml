---
- name: Set the ports and read them back
  bolted.metal.switch_state:
    driver: "{{ switch_driver }}"
    bridge: "{{ switch_bridge }}"
    wanted: "{{ switch_wanted }}"
    report: "{{ switch_report | default(omit) }}"
