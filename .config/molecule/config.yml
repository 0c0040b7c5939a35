---
# What every scenario shares. The Makefile starts the lab, and runs Molecule inside it as the project physics.
prerun: false
dependency:
  name: galaxy
  enabled: false
driver:
  name: default
  options:
    managed: false
    ansible_connection_options:
      ansible_connection: local
platforms:
  - name: controller
verifier:
  name: testinfra
  options:
    v: true
    durations: "5"
    tb: short
scenario:
  test_sequence: [verify]
