---
- name: Set the ports and read them back
  ansible.builtin.include_tasks: "{{ switch_driver }}/apply.yml"

- name: Check that the switch has what was asked for
  ansible.builtin.assert:
    that: __switch_read_back.ports == switch_ports
    fail_msg: The switch reads back {{ __switch_read_back.ports }}
    quiet: true
