---
- name: Prepare the switch
  ansible.builtin.include_tasks: "{{ switch_driver }}/deploy.yml"
