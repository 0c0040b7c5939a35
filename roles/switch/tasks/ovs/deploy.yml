---
- name: Install the switch's tools
  ansible.builtin.apt:
    name: "{{ __switch_packages }}"
    install_recommends: false
    update_cache: true

- name: Set up Open vSwitch
  ansible.builtin.include_role:
    name: bolted.metal.openvswitch
  vars:
    openvswitch_bridge: "{{ switch_bridge }}"
    openvswitch_datapath: "{{ switch_datapath }}"

- name: Keep the tenants' ports from the switch's own network stack
  ansible.builtin.template:
    src: ports.nft.j2
    dest: /etc/bolted-switch.nft
    mode: "0644"
  register: __switch_filter

- name: List the links to bring up
  ansible.builtin.copy:
    content: "{{ switch_managed_ports | map('regex_replace', '^(.+)$', 'link set \\1 up') | join('\n') }}\n"
    dest: /etc/bolted-switch.links
    mode: "0644"
  register: __switch_links

- name: Apply both, now and at every boot
  ansible.builtin.include_role:
    name: bolted.metal.daemon
  vars:
    daemon_units:
      bolted-ports:
        description: Bolted switch ports
        restart: "{{ __switch_filter is changed or __switch_links is changed }}"
        service:
          Type: oneshot
          Restart: on-failure
          RemainAfterExit: "yes"
          ExecStartPre: /usr/sbin/nft --file /etc/bolted-switch.nft
          ExecStart: /usr/sbin/ip -force -batch /etc/bolted-switch.links
          CapabilityBoundingSet: CAP_NET_ADMIN

- name: Let the isolation service log in
  ansible.posix.authorized_key:
    user: root
    key: "{{ switch_login_key }} bolted-isolation"
    key_options: restrict

- name: Read the switch's host key
  ansible.builtin.slurp:
    src: /etc/ssh/ssh_host_ed25519_key.pub
  register: __switch_host_key

- name: Say how the isolation service reaches the switch
  ansible.builtin.set_fact:
    switch_access:
      name: "{{ inventory_hostname }}"
      host_key: "{{ (__switch_host_key.content | b64decode).split()[:2] | join(' ') }}"
      variables:
        ansible_host: "{{ ansible_host }}"
        ansible_port: "{{ ansible_port | default(22, true) }}"
        ansible_user: root
        ansible_python_interpreter: /usr/bin/python3
        switch_driver: ovs
        switch_bridge: "{{ switch_bridge }}"
