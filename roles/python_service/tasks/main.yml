---
- name: Make the folder of {{ python_service_name }}
  ansible.builtin.file:
    path: "{{ python_service_root }}"
    state: directory
    mode: "0755"

- name: Copy its pinned requirements
  ansible.builtin.copy:
    src: "{{ python_service_requirements }}"
    dest: "{{ python_service_root }}/{{ python_service_name }}.txt"
    mode: "0644"
  register: __python_service_pins

# In a rehearsal the pip module would report a change without looking.
- name: See whether they are installed
  ansible.builtin.command:
    argv: [venv/bin/pip, install, --dry-run, --isolated, --no-index, --no-deps, -r, "{{ python_service_name }}.txt"]
    chdir: "{{ python_service_root }}"
  environment:
    PIP_CONFIG_FILE: /dev/null  # with nowhere to look, pip fails for what is missing
  when: __python_service_pins is not changed
  register: __python_service_installed
  check_mode: false
  changed_when: false
  failed_when: false

- name: Install them from PyPI, beside Debian's libraries
  ansible.builtin.pip:
    requirements: "{{ python_service_root }}/{{ python_service_name }}.txt"
    extra_args: --require-hashes --no-deps
    virtualenv: "{{ python_service_root }}/venv"
    virtualenv_command: /usr/bin/python3 -m venv --system-site-packages
    umask: "0022"
  when: __python_service_pins is changed or __python_service_installed.rc != 0

- name: Pack the source of {{ python_service_name }}
  bolted.metal.service_source:
    names: "{{ [python_service_name] + python_service_with }}"
    files: "{{ python_service_files }}"
    collections: "{{ python_service_collections }}"
  register: __python_service_source

- name: Install the source of {{ python_service_name }}
  ansible.builtin.unarchive:
    src: "{{ __python_service_source.path }}"
    dest: "{{ python_service_root }}"
