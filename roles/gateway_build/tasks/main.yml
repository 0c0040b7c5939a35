---
- name: Build the image that gateways are cloned from
  ansible.builtin.import_role:
    name: bolted.metal.gateway
    tasks_from: image
  vars:
    gateway_image: {folder: "{{ gateway_build_output }}", mirror: "{{ gateway_build_mirror }}", build: true}
