---
__timer_home: "{{ lookup('ansible.builtin.env', 'BOLTED_HOME') | default('~/.config/bolted', true) | expanduser | realpath }}"
__timer_needs: "{{ __timer_home }}/{{ timer_needs }}"
# One machine can have several homes, with a job of the same name in each.
__timer_unit: bolted-{{ timer_name }}-{{ (__timer_home | hash('sha256'))[:8] }}
__timer_collections: "{{ query('ansible.builtin.config', 'COLLECTIONS_PATHS') | flatten | join(':') }}"
