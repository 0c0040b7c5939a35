---
- name: Check that the inventory has the host
  ansible.builtin.assert:
    that: gateway_drain_host | trim in __gateway_drain_hosts
    fail_msg: >-
      gateway_drain_host is no gateway host of this inventory: choose from {{ __gateway_drain_hosts | join(', ') or '(none)' }}
    quiet: true
  vars:
    __gateway_drain_hosts: "{{ site_hosts.gateway_hosts | default(groups.bolted_gateway_hosts) | default([]) }}"

- name: Move its gateways, or let it take gateways again
  bolted.metal.gateway_host_drain:
    name: "{{ gateway_drain_host }}"
    done: "{{ gateway_drain_done }}"
  delegate_to: "{{ gateway_drain_host | trim }}"
  become: true
  register: __gateway_drain_result

- name: Say where each gateway runs
  ansible.builtin.debug:
    var: __gateway_drain_result.gateways
