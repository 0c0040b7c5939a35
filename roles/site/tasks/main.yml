---
- name: Check the inventory
  ansible.builtin.import_tasks: check.yml

- name: Issue the isolation service's certificate
  ansible.builtin.include_role:
    name: bolted.metal.certificates
  vars:
    certificates_folder: "{{ __site_state.site.folder }}/tls"
    certificates_authority: Bolted site {{ __site_state.site.name }}
    certificates_issue:
      - {name: isolation, usage: serverAuth, address: "{{ __site_address }}"}
  when: site_facts.due != {}

- name: Check the gateways' image
  ansible.builtin.include_role:
    name: bolted.metal.gateway
    tasks_from: image
  vars:
    gateway_image:
      folder: "{{ site_facts.machines.image or __site_home ~ '/gateway' }}"
      build: false
    __site_home: "{{ lookup('ansible.builtin.env', 'BOLTED_HOME') | default('~/.config/bolted', true) }}"
  when: site_facts.machines != {} and site_facts.due != {}
