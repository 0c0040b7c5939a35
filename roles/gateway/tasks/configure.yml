---
- name: Make the gateway's folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: [/etc/bolted, /var/lib/bolted-boot, /var/lib/bolted-firmware]

- name: Describe the folders of the warden and the verifier, some of which are made at each boot
  ansible.builtin.copy:
    src: folders.conf
    dest: /etc/tmpfiles.d/bolted-gateway.conf
    mode: "0644"
  register: __gateway_folders

- name: Look for the last of those folders
  ansible.builtin.stat:
    path: /run/bolted-watch/verdicts
  register: __gateway_memory

- name: Make those folders
  ansible.builtin.command:
    cmd: systemd-tmpfiles --create bolted-gateway.conf
  when: __gateway_folders is changed or not __gateway_memory.stat.exists
  changed_when: true

- name: Copy the firmware
  ansible.builtin.copy:
    src: "{{ __gateway_firmware }}/{{ item.value }}"
    dest: /var/lib/bolted-firmware/{{ item.key }}
    mode: "0644"
  loop: "{{ __gateway_firmware_files | dict2items }}"

- name: Write the daemons' configuration
  ansible.builtin.template:
    src: "{{ item }}.j2"
    dest: /etc/bolted/{{ item }}
    mode: "0644"
  loop: "{{ __gateway_templates }}"

- name: Install the check of a new Ceph key
  ansible.builtin.copy:
    src: try_ceph_key.py
    dest: /etc/bolted/
    mode: "0644"

- name: Copy the project's Ceph key, unless Ceph takes the old one and refuses this
  ansible.builtin.copy:
    src: "{{ gateway_ceph.keyring }}"
    dest: /etc/bolted/ceph.keyring
    mode: "0600"
    validate: /usr/bin/python3 /etc/bolted/try_ceph_key.py {{ gateway_ceph.user | quote }} %s
  diff: false

- name: Copy what the warden needs to put a node on hold, and to reach a filer host
  ansible.builtin.copy:
    src: "{{ item.value }}"
    dest: /etc/bolted/{{ item.key }}
    mode: "0600"
  loop: "{{ __gateway_credentials | dict2items | selectattr('value') }}"
  diff: false

- name: Configure Keylime
  ansible.builtin.copy:
    src: keylime/
    dest: /etc/keylime/
    mode: "0644"
    directory_mode: "0755"

- name: Issue Keylime's certificates, which no node is ever given
  ansible.builtin.include_role:
    name: bolted.metal.certificates
  vars:
    certificates_folder: /etc/bolted/keylime
    certificates_authority: Bolted Keylime
    certificates_issue:
      - {name: server, usage: serverAuth, address: 127.0.0.1, owner: keylime}
      - {name: client, usage: clientAuth, address: warden}

- name: Let the project's people log in
  ansible.posix.authorized_key:
    user: root
    key: "{{ gateway_login_keys | map('regex_replace', '$', ' bolted-controller') | join('\n') }}"
  when: gateway_login_keys | length > 0

- name: Shut out the keys that were revoked
  ansible.posix.authorized_key:
    user: root
    key: "{{ gateway_retired_keys | join('\n') }}"
    state: absent
  when: gateway_retired_keys | length > 0
