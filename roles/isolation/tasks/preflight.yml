---
- name: Read the BMCs with a copy of the service that is never started
  vars:
    __isolation_root: /opt/bolted-preflight
  block:
    - name: Install the copy
      ansible.builtin.import_tasks: install.yml

    - name: Look for servers that the inventory lacks
      ansible.builtin.import_tasks: discover.yml
      when: site_discover | default({}) | length > 0

    - name: Copy the site's description
      ansible.builtin.copy:
        src: "{{ isolation_site.folder }}/isolation/site.json"
        dest: "{{ __isolation_root }}/"
        mode: "0600"
      diff: false

    - name: Ask each BMC about its server
      ansible.builtin.command:
        argv: ["{{ __isolation_root }}/venv/bin/python", -m, preflight, site.json]
        chdir: "{{ __isolation_root }}"
      register: __isolation_survey
      changed_when: false

    - name: Work out what the BMCs are to change
      bolted.metal.site_survey:
        survey: "{{ __isolation_survey.stdout }}"
        signed: "{{ __isolation_is_signed }}"
        plan: true
        fix: "{{ isolation_fix }}"
      check_mode: "{{ ansible_check_mode }}"
      register: __isolation_plan

    - name: Have the BMCs change it
      ansible.builtin.command:
        argv: ["{{ __isolation_root }}/venv/bin/python", -m, preflight, site.json, --change, "{{ __isolation_database }}"]
        chdir: "{{ __isolation_root }}"
        stdin: "{{ __isolation_plan.changes }}"
      register: __isolation_changed
      changed_when: true
      when: __isolation_plan.changes != '{}'
  always:
    - name: Remove the copy
      ansible.builtin.file:
        path: "{{ __isolation_root }}"
        state: absent

- name: List each server, and what to change
  bolted.metal.site_survey:
    survey: "{{ __isolation_survey.stdout }}"
    after: "{{ __isolation_changed.stdout | default('') }}"
    signed: "{{ __isolation_is_signed }}"
