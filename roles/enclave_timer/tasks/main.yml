---
- name: Find whose enclave it is
  ansible.builtin.stat:
    path: "{{ __enclave_timer_wanted }}"
  register: __enclave_timer_owner

- name: Check that the enclave has been created
  ansible.builtin.assert:
    that:
      - __enclave_timer_name is match('[a-z0-9-]+$')
      - __enclave_timer_owner.stat.exists or enclave_timer_state == 'absent'
    fail_msg: There is no running enclave {{ __enclave_timer_name }} in {{ __enclave_timer_home }}. Run enclave_create first.
    quiet: true

- name: Install the timer
  when: enclave_timer_state == 'present'
  become: true
  block:
    - name: Write the units
      ansible.builtin.template:
        src: "{{ item }}.j2"
        dest: /etc/systemd/system/{{ __enclave_timer_unit }}.{{ item }}
        mode: "0644"
      loop: "{{ __enclave_timer_files }}"
      register: __enclave_timer_written

    - name: Start the timer, now and at every boot
      ansible.builtin.systemd_service:
        name: "{{ __enclave_timer_unit }}.timer"
        enabled: true
        daemon_reload: "{{ __enclave_timer_written is changed }}"
        state: started

- name: Remove the timer
  when: enclave_timer_state == 'absent' and ('/etc/systemd/system/' ~ __enclave_timer_unit ~ '.timer') is file
  become: true
  block:
    - name: Stop the timer
      ansible.builtin.systemd_service:
        name: "{{ __enclave_timer_unit }}.timer"
        enabled: false
        state: stopped

    - name: Remove the units
      ansible.builtin.file:
        path: /etc/systemd/system/{{ __enclave_timer_unit }}.{{ item }}
        state: absent
      loop: "{{ __enclave_timer_files }}"
