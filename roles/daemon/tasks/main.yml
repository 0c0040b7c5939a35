---
- name: Write the hardened units
  ansible.builtin.template:
    src: unit.service.j2
    dest: /etc/systemd/system/{{ item.key }}.service
    mode: "0644"
  loop: "{{ daemon_units | dict2items }}"
  loop_control:
    label: "{{ item.key }}"
  register: __daemon_written

- name: Start the units, now and at every boot
  ansible.builtin.systemd_service:
    name: "{{ item.item.key }}"
    enabled: true
    daemon_reload: "{{ item is changed }}"
    state: "{{ 'restarted' if item is changed or item.item.value.restart | default(false) else 'started' }}"
  loop: "{{ __daemon_written.results }}"
  loop_control:
    label: "{{ item.item.key }}"
