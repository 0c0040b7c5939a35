---
- name: Copy the settings of {{ __gateway_host_one.project }}
  ansible.builtin.copy:
    src: "{{ gateway_host_site.folder }}/machines/settings/{{ __gateway_host_one.space }}"
    dest: /run/bolted-settings
    mode: "0600"
  diff: false
  delegate_to: "{{ __gateway_host_cluster[0] }}"
  become: true

- name: Make its disks, and have Pacemaker run it
  bolted.metal.gateway_machine:
    image: "{{ __gateway_host_image.id }}"
    project: "{{ __gateway_host_one.project }}"
    settings: /run/bolted-settings
  delegate_to: "{{ __gateway_host_cluster[0] }}"
  become: true
  register: __gateway_host_started
