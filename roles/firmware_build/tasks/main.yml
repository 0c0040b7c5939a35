---
- name: Build LinuxBoot and the early userspace
  bolted.metal.firmware:
    source: "{{ role_path }}/../../firmware"
    output: "{{ firmware_build_output }}"
    cache: "{{ firmware_build_cache }}"
    mirror: "{{ firmware_build_mirror }}"
