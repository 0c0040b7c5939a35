---
- name: Check that there are hosts enough for the replicas
  ansible.builtin.assert:
    that: __ceph_stores | length >= ceph_replicas | int
    fail_msg: >-
      ceph_replicas is {{ ceph_replicas }}, but only {{ __ceph_stores | length }} hosts have ceph_devices.
      Add hosts or devices, or lower it.
    quiet: true
  vars:
    __ceph_stores: "{{ ceph_monitors | map('extract', hostvars) | map(attribute='ceph_devices', default=[]) | select }}"

# The manager's modules, which would take its reports, do not load on Debian 13, and it would try for ever.
- name: Mask Ceph's crash reporter
  ansible.builtin.file:
    src: /dev/null
    dest: /etc/systemd/system/ceph-crash.service
    state: link
    follow: false

- name: Install Ceph
  ansible.builtin.apt:
    name: "{{ __ceph_packages }}"
    install_recommends: false
    update_cache: true
  register: __ceph_installed

- name: End a rehearsal here, since the rest needs those packages
  ansible.builtin.meta: end_host
  when: ansible_check_mode and __ceph_installed is changed

- name: Configure Ceph
  ansible.builtin.template:
    src: ceph.conf.j2
    dest: /etc/ceph/ceph.conf
    mode: "0644"

- name: Copy the keys
  ansible.builtin.copy:
    src: "{{ ceph_site.folder }}/ceph/{{ item.name }}.keyring"
    dest: "{{ item.to }}"
    owner: "{{ item.owner }}"
    mode: "0600"
  loop:
    - {name: admin, to: /etc/ceph/ceph.client.admin.keyring, owner: root}
    - {name: mon, to: /var/lib/ceph/tmp/mon.keyring, owner: ceph}
  loop_control:
    label: "{{ item.name }}"
  diff: false

- name: Make the monitor
  ansible.builtin.command:
    argv: [ceph-mon, --mkfs, --id, "{{ inventory_hostname_short }}", --keyring, /var/lib/ceph/tmp/mon.keyring,
           --setuser, ceph, --setgroup, ceph]
    creates: "{{ __ceph_monitor }}/store.db"

- name: Let OSDs open their devices
  ansible.builtin.copy:
    src: device.conf
    dest: /etc/systemd/system/ceph-osd@.service.d/
    mode: "0644"

- name: Start the monitor, now and at every boot
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    enabled: true
    state: started
  loop: [ceph.target, ceph-mon.target, ceph-osd.target, "ceph-mon@{{ inventory_hostname_short }}"]

- name: Make the folders of the manager and the metadata server
  ansible.builtin.file:
    path: /var/lib/ceph/{{ item }}/ceph-{{ __ceph_id }}
    state: directory
    owner: ceph
    mode: "0700"
  loop: "{{ __ceph_helpers | list }}"

- name: Make their keys
  ansible.builtin.command:
    argv: >-
      {{ ['ceph', '--connect-timeout=120', '--out-file', __ceph_key, 'auth', 'get-or-create', item ~ '.' ~ __ceph_id]
         + __ceph_helpers[item] }}
    creates: "{{ __ceph_key }}"
  vars:
    __ceph_key: /var/lib/ceph/{{ item }}/ceph-{{ __ceph_id }}/keyring
  loop: "{{ __ceph_helpers | list }}"

- name: Give them their keys
  ansible.builtin.file:
    path: /var/lib/ceph/{{ item }}/ceph-{{ __ceph_id }}/keyring
    owner: ceph
    mode: "0600"
  loop: "{{ __ceph_helpers | list }}"

- name: Make the OSDs
  bolted.metal.ceph_osd:
    device: "{{ item }}"
  loop: "{{ ceph_devices }}"
  register: __ceph_osds

- name: Start the manager, the metadata server and the OSDs, now and at every boot
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    enabled: true
    state: started
  loop: >-
    {{ ['ceph-mgr.target', 'ceph-mgr@' ~ __ceph_id, 'ceph-mds.target', 'ceph-mds@' ~ __ceph_id]
       + __ceph_osds.results | selectattr('id', 'defined') | map(attribute='id') | map('regex_replace', '^', 'ceph-osd@') }}

- name: Give each project a pool and a key
  when: inventory_hostname == ansible_play_hosts[0]
  block:
    - name: Copy the projects' keys
      ansible.builtin.copy:
        src: "{{ ceph_site.folder }}/ceph/projects.keyring"
        dest: /etc/ceph/projects.keyring
        mode: "0600"
      diff: false

    - name: Make the pools and users, and set the quotas
      bolted.metal.ceph_access:
        pools: "{{ ceph_site.pools }}"
        filesystem: "{{ ceph_site.filesystem }}"
        shares: "{{ ceph_site.shares }}"
        projects: "{{ ceph_site.stamps }}"
        keyring: /etc/ceph/projects.keyring
