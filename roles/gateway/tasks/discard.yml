---
- name: Copy the correction to tgt's discards
  ansible.builtin.copy:
    src: discard.s
    dest: /opt/bolted/discard.s
    mode: "0644"

- name: Assemble it
  ansible.builtin.shell:
    cmd: >-
      [ "$(uname -m)" != x86_64 ] || [ discard.so -nt discard.s ]
      || { as -o discard.o discard.s && ld -shared -z now -o discard.new discard.o -l:librbd.so.1 -l:libc.so.6
      && mv -v discard.new discard.so; }
    chdir: /opt/bolted
  register: __gateway_discard
  changed_when: __gateway_discard.stdout != ""
