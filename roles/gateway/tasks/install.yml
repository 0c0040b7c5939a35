---
- name: Mask Debian's own units, which ours replace
  ansible.builtin.file:
    src: /dev/null
    dest: /etc/systemd/system/{{ item }}.service
    state: link
    follow: false
  loop: "{{ __gateway_stock_units + (__gateway_stock_databases if __gateway_has_database else []) }}"

- name: Install the gateway's packages
  ansible.builtin.apt:
    name: "{{ __gateway_packages + (__gateway_database_packages if __gateway_has_database else []) }}"
    install_recommends: false
    update_cache: true
  register: __gateway_installed

- name: End a rehearsal here, since the rest needs those packages
  ansible.builtin.meta: end_host
  when: ansible_check_mode and __gateway_installed is changed

- name: Make the daemons' accounts
  ansible.builtin.user:
    name: "{{ item }}"
    system: true
    home: /nonexistent
    create_home: false
    shell: /usr/sbin/nologin
  loop: "{{ __gateway_accounts }}"

- name: Install Keylime and the warden
  ansible.builtin.include_role:
    name: bolted.metal.python_service
  vars:
    python_service_name: warden
    python_service_with: [filer]
    python_service_files: "{{ __gateway_judge }}"
    python_service_requirements: "{{ ansible_parent_role_paths[0] }}/files/requirements.txt"

- name: Correct what tgt says of discards
  ansible.builtin.import_tasks: discard.yml

- name: Install the filers
  ansible.builtin.include_role:
    name: bolted.metal.filer
    public: true
  when: __gateway_has_shares

- name: Set up Open vSwitch
  ansible.builtin.include_role:
    name: bolted.metal.openvswitch
  vars:
    openvswitch_bridge: "{{ __gateway_bridge }}"
    openvswitch_datapath: "{{ gateway_datapath }}"

- name: Connect the trunk, whose VLANs the provider's switch decides
  ansible.builtin.include_role:
    name: bolted.metal.openvswitch
    tasks_from: trunk
  vars:
    openvswitch_bridge: "{{ __gateway_bridge }}"
    openvswitch_links: "{{ __gateway_links }}"
