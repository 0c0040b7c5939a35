---
- name: Pack each machine's settings, from the templates that a gateway on its own host gets
  bolted.metal.gateway_settings:
    folder: "{{ gateway_machines.folder }}"
    machine: "{{ __gateway_machine }}"
    texts: >-
      {%- set texts = {} -%}
      {%- for name in __gateway_templates -%}
        {%- set _ = texts.update({'/etc/bolted/' ~ name: lookup('ansible.builtin.template', name ~ '.j2')}) -%}
      {%- endfor -%}
      {%- for unit in __gateway_all_units | dict2items -%}
        {%- set text = lookup('ansible.builtin.template', __gateway_unit, template_vars={'item': unit}) -%}
        {%- set _ = texts.update({'/etc/systemd/system/' ~ unit.key ~ '.service': text}) -%}
      {%- endfor -%}
      {{ texts }}
    secrets: "{{ __gateway_credentials | combine({'ceph.keyring': gateway_ceph.keyring}) }}"
    units: "{{ __gateway_all_units }}"
  vars:
    __gateway_all_units: "{{ __gateway_units | combine(filer_gateway_units if __gateway_has_shares else {}) }}"
    __gateway_unit: "{{ role_path }}/../daemon/templates/unit.service.j2"
    ansible_port: 22
    gateway_trunk: eth1
    gateway_ipsec: kernel
    gateway_mtu: "{{ gateway_machines.mtu }}"
    gateway_ceph: "{{ __gateway_machine.ceph }}"
    gateway_verifiers: "{{ __gateway_machine.verifiers }}"
    gateway_airlock_subnet: "{{ __gateway_machine.airlock_subnet }}"
    gateway_service:
      url: "{{ gateway_machines.url }}"
      ca: "{{ gateway_machines.folder }}/tls/ca.pem"
      hold_token: "{{ __gateway_machine.hold_token }}"
  loop: "{{ gateway_machines.machines.projects.values() | list }}"
  loop_control:
    loop_var: __gateway_machine
    label: "{{ __gateway_machine.project }}"
  register: gateway_settings_packed
