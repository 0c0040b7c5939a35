---
- name: Prepare an Open vSwitch host
  ansible.builtin.import_tasks: ovs.yml
