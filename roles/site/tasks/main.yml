---
- name: Check the inventory and make the missing secrets
  bolted.metal.site_state:
    folder: "{{ site_folder }}"
    name: "{{ site_name }}"
    vlans: "{{ site_vlans }}"
    nodes: "{{ site_nodes }}"
    projects: "{{ site_projects }}"
    hosts: "{{ site_hosts }}"
    addresses: "{{ __site_addresses }}"
    airlock_timeout: "{{ site_airlock_timeout }}"
  register: __site_state

- name: Issue the isolation service's certificate
  ansible.builtin.include_role:
    name: bolted.metal.certificates
  vars:
    certificates_folder: "{{ __site_state.site.folder }}/tls"
    certificates_authority: Bolted site {{ __site_state.site.name }}
    certificates_issue:
      - {name: isolation, usage: serverAuth, address: "{{ __site_address }}"}

- name: Share what the other roles need
  ansible.builtin.set_fact:
    site_facts: "{{ __site_state.site | combine(__site_more) }}"
  vars:
    __site_more:
      port: "{{ site_port | int }}"
      url: https://{{ __site_address }}:{{ site_port }}
      addresses: "{{ __site_addresses }}"
      boot_timeout: "{{ site_boot_timeout | int }}"
      kernel_arguments: "{{ site_kernel_arguments }}"
