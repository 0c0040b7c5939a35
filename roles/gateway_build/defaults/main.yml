---
gateway_build_output: "{{ lookup('ansible.builtin.env', 'BOLTED_HOME') | default('~/.config/bolted', true) }}/gateway"
gateway_build_mirror:
