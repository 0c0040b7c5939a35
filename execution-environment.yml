---
# ansible-galaxy collection build && ansible-builder build --tag bolted
version: 3
images:
  base_image:
    name: fedora:43
dependencies:
  python_interpreter: {package_system: python3, python_path: /usr/bin/python3}
  ansible_core: {package_pip: ansible-core>=2.19}
  ansible_runner: {package_pip: ansible-runner}
  galaxy:
    collections:
      - {name: bolted/bolted-metal-0.2.0.tar.gz, type: file}
additional_build_files:
  - {src: bolted-metal-0.2.0.tar.gz, dest: bolted}
additional_build_steps:
  prepend_galaxy:
    - COPY _build/bolted /build/bolted
