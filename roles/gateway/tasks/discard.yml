---
- name: Copy the correction to tgt's discards
  ansible.builtin.copy:
    src: discard.s
    dest: /opt/bolted/discard.s
    mode: "0644"

- name: Assemble it
  ansible.builtin.shell:
    cmd: '[ "$(uname -m)" != x86_64 ] || [ discard.so -nt discard.s ] || { {{ __gateway_assemble }}; }'
    chdir: /opt/bolted
  register: __gateway_discard
  changed_when: __gateway_discard.stdout != ""
