---
- name: Check the inventory, and bring the site's secrets up to date
  bolted.metal.site_state:
    folder: "{{ site_folder }}"
    settings: "{{ __site_settings }}"
    groups: "{{ site_hosts }}"
    variables: "{{ __site_variables }}"
    prune: "{{ site_prune | default(false) }}"
  register: __site_state

- name: Share what the other roles need
  ansible.builtin.set_fact:
    site_facts: "{{ __site_state.site | combine(__site_more) }}"
  vars:
    __site_more:
      port: "{{ site_port | int }}"
      url: https://{{ __site_address }}:{{ site_port }}
      addresses: "{{ __site_variables.ansible_host }}"
      boot_timeout: "{{ site_boot_timeout | int }}"
      kernel_arguments: "{{ site_kernel_arguments }}"
