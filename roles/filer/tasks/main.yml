---
- name: Mask Debian's own file servers
  ansible.builtin.file:
    src: /dev/null
    dest: /etc/systemd/system/{{ item }}
    state: link
    follow: false
  loop: "{{ __filer_stock_units }}"

- name: Install the file servers
  ansible.builtin.apt:
    name: "{{ __filer_packages }}"
    install_recommends: false
    cache_valid_time: 3600
  register: __filer_installed

- name: End a rehearsal here, since the rest needs those packages
  ansible.builtin.meta: end_host
  when: ansible_check_mode and __filer_installed is changed

- name: Stop Debian's own file servers, on a host that had them already
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    state: stopped
  loop: "{{ __filer_stock_units }}"

- name: Describe the filers' root
  ansible.builtin.copy:
    src: root.conf
    dest: /etc/tmpfiles.d/bolted-filer.conf
    mode: "0644"

- name: Make the filers' root
  ansible.builtin.command:
    cmd: systemd-tmpfiles --create bolted-filer.conf
    creates: /var/lib/bolted-filer/etc/group
