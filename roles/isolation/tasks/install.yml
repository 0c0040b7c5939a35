---
- name: Install the service's packages
  ansible.builtin.apt:
    name: "{{ __isolation_packages }}"
    install_recommends: false
    update_cache: true
  register: __isolation_installed

- name: End a rehearsal here, since the rest needs those packages
  ansible.builtin.meta: end_host
  when: ansible_check_mode and __isolation_installed is changed

- name: Install the service and the switch role
  ansible.builtin.include_role:
    name: bolted.metal.python_service
  vars:
    python_service_name: isolation
    python_service_with: [preflight]
    python_service_root: "{{ __isolation_root }}"
    python_service_requirements: "{{ ansible_parent_role_paths[0] }}/files/requirements.txt"
    python_service_files: "{{ __isolation_switch_files }}"
    python_service_collections: "{{ __isolation_collections }}"
