---
- name: Find the gateways of the projects that leave, which the inventory may no longer name
  ansible.builtin.add_host:
    name: gateway-left-by-{{ item.project }}
    ansible_host: "{{ item.address }}"
    ansible_port: "{{ item.port }}"
    ansible_user: "{{ item.user or omit }}"
  loop: "{{ site_facts.gateways_left }}"
  loop_control:
    label: "{{ item.project }}"
  changed_when: false

- name: Shut their people out
  ansible.posix.authorized_key:
    user: root
    key: "{{ item['keys'] | join('\n') }}"
    state: absent
  become: true
  delegate_to: gateway-left-by-{{ item.project }}
  loop: "{{ site_facts.gateways_left }}"
  loop_control:
    label: "{{ item.project }}"
  register: __site_shut_out
  ignore_unreachable: true
  ignore_errors: true

- name: Name the gateways that they may still open
  ansible.builtin.debug:
    msg: >-
      Warning: the people of {{ item.item.project }} may still log in to {{ item.item.address }}, which did not let their
      keys be removed. Switch that host off, or install it anew.
  loop: "{{ __site_shut_out.results }}"
  loop_control:
    label: "{{ item.item.project }}"
  when: item is unreachable or item is failed

- name: Drop the secrets of those who have left
  ansible.builtin.import_tasks: check.yml
  vars:
    site_prune: true
