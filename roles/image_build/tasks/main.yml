---
- name: Build a Debian 13 disk image
  bolted.metal.debian_image:
    output: "{{ image_build_output }}"
    mirror: "{{ image_build_mirror }}"
    packages: "{{ image_build_packages }}"
    components: "{{ image_build_components }}"
    script: "{{ image_build_script }}"
