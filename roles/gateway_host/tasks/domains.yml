---
- name: Define the machines, and remove the definitions that Pacemaker no longer needs
  bolted.metal.gateway_host:
    name: "{{ inventory_hostname }}"
    host: "{{ __gateway_host_kind }}"
    image: "{{ __gateway_host_image.id }}"
    memory: "{{ __gateway_host_found.memory }}"
  register: __gateway_host_ready
