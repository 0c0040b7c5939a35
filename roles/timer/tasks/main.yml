---
- name: Find whose job it is
  ansible.builtin.stat:
    path: "{{ __timer_needs }}"
  register: __timer_owner

- name: Check that there is something to repeat
  ansible.builtin.assert:
    that:
      - timer_name is match('[a-z0-9-]+$')
      - __timer_owner.stat.exists or timer_state == 'absent'
    fail_msg: "{{ __timer_needs }} does not exist. Check the name and BOLTED_HOME, and run {{ timer_playbook }} once by hand."
    quiet: true

- name: Install the timer
  when: timer_state == 'present'
  become: true
  block:
    - name: Write the units
      ansible.builtin.template:
        src: "{{ item }}.j2"
        dest: /etc/systemd/system/{{ __timer_unit }}.{{ item }}
        mode: "0644"
      loop: [service, timer]
      register: __timer_written

    - name: Start the timer, now and at every boot
      ansible.builtin.systemd_service:
        name: "{{ __timer_unit }}.timer"
        enabled: true
        daemon_reload: "{{ __timer_written is changed }}"
        state: "{{ 'restarted' if __timer_written is changed else 'started' }}"

- name: Remove the timer
  when: timer_state == 'absent' and ('/etc/systemd/system/' ~ __timer_unit ~ '.timer') is file
  become: true
  block:
    - name: Stop the timer
      ansible.builtin.systemd_service:
        name: "{{ __timer_unit }}.timer"
        enabled: false
        state: stopped

    - name: Remove the units
      ansible.builtin.file:
        path: /etc/systemd/system/{{ __timer_unit }}.{{ item }}
        state: absent
      loop: [service, timer]
