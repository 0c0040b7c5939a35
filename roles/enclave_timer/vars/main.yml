---
__enclave_timer_home: "{{ lookup('ansible.builtin.env', 'BOLTED_HOME') | default('~/.config/bolted', true) | expanduser | realpath }}"
__enclave_timer_name: "{{ enclave_name | string | trim | lower }}"
__enclave_timer_wanted: "{{ __enclave_timer_home }}/enclaves/{{ __enclave_timer_name }}/wanted.json"
# One user can have several homes, with an enclave of the same name in each.
__enclave_timer_unit: bolted-enclave-{{ __enclave_timer_name }}-{{ (__enclave_timer_home | hash('sha256'))[:8] }}
__enclave_timer_files: [service, timer]
