---
- name: Make the folder of {{ python_service_name }}
  ansible.builtin.file:
    path: /opt/bolted/{{ python_service_name }}
    state: directory
    mode: "0755"

- name: Copy its pinned requirements
  ansible.builtin.copy:
    src: "{{ python_service_requirements }}"
    dest: /opt/bolted/{{ python_service_name }}.txt
    mode: "0644"

- name: Install them from PyPI, beside Debian's libraries
  ansible.builtin.pip:
    requirements: /opt/bolted/{{ python_service_name }}.txt
    extra_args: --require-hashes --no-deps
    virtualenv: /opt/bolted/venv
    virtualenv_command: /usr/bin/python3 -m venv --system-site-packages
    umask: "0022"
  register: __python_service_libraries

- name: Copy the source of {{ python_service_name }}
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: /opt/bolted/{{ python_service_name }}/
    mode: "0644"
  loop: "{{ query('ansible.builtin.fileglob', __python_service_folder ~ '/*.py') | sort }}"
  loop_control:
    label: "{{ item | basename }}"
  vars:
    __python_service_folder: "{{ role_path | realpath }}/../../services/{{ python_service_name }}"
  register: __python_service_source

- name: Note whether the service must restart
  ansible.builtin.set_fact:
    python_service_changed: "{{ __python_service_libraries is changed or __python_service_source is changed }}"
