---
- name: Check that the host can run gateways
  bolted.metal.gateway_host_info: &asked
    name: "{{ inventory_hostname }}"
    host: "{{ __gateway_host_kind }}"
    trunk: "{{ __gateway_host_trunk }}"
    memory: "{{ gateway_host_memory }}"
    addresses: "{{ __gateway_host_machines.addresses }}"
    peers: "{{ __gateway_host_machines.hosts | list }}"
  register: __gateway_host_found

- name: Check that the machines fit  # noqa: run-once[task]
  bolted.metal.site_machines:
    folder: "{{ gateway_host_site.folder }}"
    step: fit
    memory: >-
      {{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, ['__gateway_host_found', 'memory']))) }}
  run_once: true

- name: Install the fence agents
  ansible.builtin.apt:
    name: >-
      {{ __gateway_host_fence_packages
         | union(__gateway_host_machines.agents | map('replace', '_', '-') | map('regex_replace', '^fence', 'fence-agents')) }}
    install_recommends: false
    update_cache: true
  register: __gateway_host_agents

- name: Check that the host can fence each of the others
  bolted.metal.gateway_host_info:
    <<: *asked
    fences: "{{ lookup('ansible.builtin.file', gateway_host_site.folder ~ '/machines/fences.json') }}"
  when: not (ansible_check_mode and __gateway_host_agents is changed)
