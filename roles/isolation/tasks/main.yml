---
- name: Install the service's packages
  ansible.builtin.apt:
    name: "{{ __isolation_packages }}"
    install_recommends: false
    update_cache: true

- name: Make the service's account
  ansible.builtin.user:
    name: bolted-isolation
    system: true
    home: /var/lib/bolted-isolation
    create_home: false
    shell: /usr/sbin/nologin

- name: Install the service
  ansible.builtin.include_role:
    name: bolted.metal.python_service
  vars:
    python_service_name: isolation
    python_service_requirements: "{{ ansible_parent_role_paths[0] }}/files/requirements.txt"

- name: Install the switch role
  ansible.builtin.copy:
    src: "{{ role_path }}/../../{{ item }}"
    dest: "{{ __isolation_collection }}/{{ item | dirname }}/"
    mode: "0644"
    directory_mode: "0755"
  loop: "{{ __isolation_switch_files }}"

- name: Make the configuration's folder
  ansible.builtin.file:
    path: /etc/bolted-isolation
    state: directory
    group: bolted-isolation
    mode: "0750"

- name: Copy the site's description, keys and certificate
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: /etc/bolted-isolation/
    owner: bolted-isolation
    mode: "0400"
  loop:
    - "{{ isolation_folder }}/isolation/site.json"
    - "{{ isolation_folder }}/tls/isolation.pem"
    - "{{ isolation_folder }}/tls/isolation.key"
    - "{{ isolation_folder }}/secrets/switch_key"
    - ansible.cfg
    - switch.yml
  loop_control:
    label: "{{ item | basename }}"
  diff: false
  register: __isolation_configuration

- name: Describe the switches
  ansible.builtin.template:
    src: "{{ item }}.j2"
    dest: /etc/bolted-isolation/{{ item }}
    owner: bolted-isolation
    mode: "0400"
  loop: [switches.json, known_hosts]

- name: Run the service
  ansible.builtin.include_role:
    name: bolted.metal.daemon
  vars:
    daemon_units:
      bolted-isolation:
        description: Bolted isolation service
        restart: "{{ python_service_changed or __isolation_configuration is changed }}"
        service:
          User: bolted-isolation
          WorkingDirectory: /opt/bolted
          StateDirectory: bolted-isolation
          StateDirectoryMode: "0700"
          Environment: LANG=C.UTF-8
          ExecStart: >-
            /opt/bolted/venv/bin/python -m isolation --config /etc/bolted-isolation
            --database /var/lib/bolted-isolation/isolation.db --address 0.0.0.0 --port {{ isolation_port }}

- name: Wait for the service to listen
  ansible.builtin.wait_for:
    port: "{{ isolation_port }}"
    timeout: 60
    msg: The isolation service did not start. See 'journalctl -u bolted-isolation' on {{ inventory_hostname }}.
