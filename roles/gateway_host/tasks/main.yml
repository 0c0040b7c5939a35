---
- name: Make the host's folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: [/etc/bolted-machines, /etc/corosync, /etc/ceph, /etc/modprobe.d]

# These come before the packages, which would start a cluster of their own.
- name: Copy the keys and the description of the machines
  ansible.builtin.copy:
    src: "{{ gateway_host_site.folder }}/{{ item.key }}"
    dest: "{{ item.value }}"
    mode: "0400"
  loop: "{{ __gateway_host_private | dict2items }}"
  vars:
    __gateway_host_private:
      secrets/corosync: /etc/corosync/authkey
      machines/ceph.keyring: /etc/bolted-machines/ceph.keyring
      machines/cluster.json: /etc/bolted-machines/cluster.json
  diff: false

- name: Write the host's configuration
  ansible.builtin.template:
    src: "{{ item | basename }}.j2"
    dest: /etc/{{ item }}
    mode: "0644"
  loop: [corosync/corosync.conf, ceph/bolted-machines.conf, modprobe.d/bolted-connections.conf,
         bolted-machines/firewall.nft, bolted-machines/taps, bolted-machines/links]

- name: Install the program that writes the metrics
  ansible.builtin.copy:
    src: "{{ role_path }}/../../plugins/module_utils/machines/status.py"
    dest: /etc/bolted-machines/
    mode: "0644"

- name: Leave it to Pacemaker alone to start and stop machines
  ansible.builtin.file:
    src: /dev/null
    dest: /etc/systemd/system/libvirt-guests.service
    state: link
    follow: false

- name: Have Pacemaker start after libvirt, and stop before it
  ansible.builtin.copy:
    src: order.conf
    dest: /etc/systemd/system/pacemaker.service.d/
    mode: "0644"

- name: Install libvirt and Pacemaker
  ansible.builtin.apt:
    name: "{{ __gateway_host_packages }}"
    install_recommends: false
  register: __gateway_host_installed

- name: End a rehearsal here, since the rest needs those packages
  ansible.builtin.meta: end_host
  when: ansible_check_mode and __gateway_host_installed is changed

- name: Confine the machines' networks, and write the metrics
  ansible.builtin.include_role:
    name: bolted.metal.daemon
  vars:
    daemon_units: "{{ __gateway_host_units }}"

- name: Make the host a switch of the site
  ansible.builtin.include_role:
    name: bolted.metal.switch
  vars:
    switch_site: "{{ gateway_host_site }}"

- name: Connect the trunk, whose VLANs the isolation service decides
  ansible.builtin.include_role:
    name: bolted.metal.openvswitch
    tasks_from: trunk
  vars:
    openvswitch_bridge: "{{ switch_bridge | default('br-bolted') }}"
    openvswitch_links: "{{ __gateway_host_trunk }}"
    openvswitch_columns: [trunks=4095]  # An empty list would be every VLAN.

- name: Start libvirt and the cluster, now and at every boot
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    enabled: true
    state: started
  loop: [libvirtd.socket, corosync, pacemaker]

- name: Read which hosts the running cluster expects
  ansible.builtin.command: corosync-cmapctl nodelist.node
  register: __gateway_host_members
  check_mode: false
  changed_when: false

- name: Tell it of hosts that have come or gone
  ansible.builtin.command: corosync-cfgtool -R
  when: __gateway_host_members.stdout | regex_findall('[.]name [(]str[)] = (.*)') | sort != __gateway_host_machines.hosts | sort
  changed_when: true
  throttle: 1

- name: Copy the machines' kernel
  ansible.builtin.copy:
    src: "{{ __gateway_host_image.folder }}/{{ item }}"
    dest: /var/lib/libvirt/images/bolted/{{ __gateway_host_image.id }}/
    mode: "0644"
    directory_mode: "0755"
  loop: [vmlinuz, initrd]

- name: Let the host run any of the machines
  ansible.builtin.import_tasks: domains.yml
