---
- name: Look for the service's database
  ansible.builtin.stat:
    path: "{{ __isolation_database }}"
    get_checksum: false
  register: __isolation_found

- name: Check that a lost database is not silently replaced by an empty one
  ansible.builtin.assert:
    that: __isolation_found.stat.exists or isolation_restore != '' or __isolation_marker is not exists
    fail_msg: >-
      {{ inventory_hostname }} has lost the site's database. Set site_restore to a file from site_backup, or to
      'nothing' to start empty, which cuts every tenant off.
    quiet: true

- name: Check that a restore replaces no database
  ansible.builtin.assert:
    that: isolation_restore == '' or not __isolation_found.stat.exists
    fail_msg: "{{ inventory_hostname }} has a database, so nothing is restored. Leave out site_restore."
    quiet: true

- name: Install the service
  ansible.builtin.import_tasks: install.yml
  vars:
    __isolation_root: /opt/bolted

- name: Make the service's account
  ansible.builtin.user:
    name: bolted-isolation
    system: true
    home: "{{ __isolation_home }}"
    create_home: false
    shell: /usr/sbin/nologin

- name: Make the service's folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    owner: bolted-isolation
    group: bolted-isolation
    mode: "0700"
  loop: [/etc/bolted-isolation, "{{ __isolation_home }}", "{{ __isolation_home }}/.ssh"]

- name: Describe the site
  ansible.builtin.import_tasks: describe.yml

- name: Copy the switches' logins, the keys and the certificate
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: /etc/bolted-isolation/
    owner: bolted-isolation
    mode: "0400"
  loop:
    - "{{ isolation_site.folder }}/isolation/switches.json"
    - "{{ isolation_site.folder }}/isolation/layout.sha256"
    - "{{ isolation_site.folder }}/tls/isolation.pem"
    - "{{ isolation_site.folder }}/tls/isolation.key"
    - "{{ isolation_site.folder }}/secrets/switch_key"
    - ansible.cfg
    - switch.yml
  loop_control:
    label: "{{ item | basename }}"
  diff: false

- name: Pin the switches' host keys
  ansible.builtin.template:
    src: known_hosts.j2
    dest: "{{ __isolation_home }}/.ssh/known_hosts"
    owner: bolted-isolation
    mode: "0400"

- name: Restore the database
  ansible.builtin.copy:
    src: "{{ isolation_restore | expanduser | realpath }}"
    dest: "{{ __isolation_database }}"
    owner: bolted-isolation
    mode: "0600"
    validate: >-
      env PYTHONPATH=/opt/bolted {{ __isolation_command }} --check /etc/bolted-isolation/site.json --database %s
  when: isolation_restore not in ['', 'nothing']
  diff: false

- name: Start from nothing, with every node taken to have been used
  ansible.builtin.command:
    cmd: runuser --user bolted-isolation -- env PYTHONPATH=/opt/bolted {{ __isolation_command }} --lost
    chdir: /
  when: isolation_restore == 'nothing'
  changed_when: true

- name: Run the service
  ansible.builtin.include_role:
    name: bolted.metal.daemon
  vars:
    daemon_units:
      bolted-isolation:
        description: Bolted isolation service
        # Not site.json, whose projects and people it takes up as it runs.
        reads: [/etc/bolted-isolation/layout.sha256, /etc/bolted-isolation/switches.json, /etc/bolted-isolation/isolation.pem,
                /etc/bolted-isolation/isolation.key, /opt/bolted/isolation, /opt/bolted/isolation.txt]
        service:
          User: bolted-isolation
          WorkingDirectory: /opt/bolted
          StateDirectory: bolted-isolation
          StateDirectoryMode: "0700"
          Environment: LANG=C.UTF-8
          LimitNOFILE: 65536
          ExecStart: "{{ __isolation_command }} --port {{ isolation_site.port }}"

- name: Wait for the service to listen
  ansible.builtin.wait_for:
    port: "{{ isolation_site.port }}"
    timeout: 180
    msg: The isolation service did not start. See 'journalctl -u bolted-isolation' on {{ inventory_hostname }}.

- name: Note on the controller that the site has a database
  ansible.builtin.copy:
    content: "This site has had a database.\n"
    dest: "{{ __isolation_marker }}"
    mode: "0600"
  delegate_to: localhost
  become: false
