---
# No warden may run while its gateway has no ports, since it would take that for its members' silence.
- name: Find the old gateway of {{ __gateway_host_one.project }}
  ansible.builtin.add_host:
    name: gateway-left-by-{{ __gateway_host_one.project }}
    ansible_host: "{{ __gateway_host_one.old_host.address }}"
    ansible_port: "{{ __gateway_host_one.old_host.port }}"
    ansible_user: "{{ __gateway_host_one.old_host.user or omit }}"
  changed_when: false

# Only a provider who has said that it may be dead lets the move go on without it.
- name: Leave the old gateway  # noqa: ignore-errors
  delegate_to: gateway-left-by-{{ __gateway_host_one.project }}
  become: true
  ignore_unreachable: "{{ __gateway_host_one.project in gateway_host_site.reinstall }}"
  ignore_errors: "{{ __gateway_host_one.project in gateway_host_site.reinstall }}"
  block:
    - name: Shut the project's people out, who could start it again
      ansible.posix.authorized_key:
        user: root
        key: "{{ __gateway_host_one.old_host['keys'] | join('\n') }}"
        state: absent

    # Its state is set aside, so that the host could not serve an old one if it became the gateway again.
    - name: Stop it for good, and pack its state
      ansible.builtin.shell:
        cmd: |
          set -e
          umask 077
          rm -f /etc/systemd/system/multi-user.target.wants/bolted-*
          systemctl stop bolted-warden
          systemctl stop 'bolted-*'
          if [ -d bolted-warden ]; then
            [ ! -e /run/bolted-warden/unsaved.json ] || cp /run/bolted-warden/unsaved.json bolted-warden/state.json
            rm -rf /run/bolted-warden /run/bolted-watch
            mkdir -p bolted-moved
            mv --backup=numbered bolted-watch bolted-warden bolted-moved/
          fi
          tar --create --file=/run/bolted-state.tar --directory=bolted-moved bolted-warden bolted-watch
        chdir: /var/lib
      changed_when: true

    - name: Fetch its state
      ansible.builtin.fetch:
        src: /run/bolted-state.tar
        dest: "{{ gateway_host_site.folder }}/machines/moving/{{ __gateway_host_one.project }}.tar"
        flat: true
      no_log: true

- name: Give the project's ports to its machine
  bolted.metal.site_machines:
    folder: "{{ gateway_host_site.folder }}"
    step: hand_over
    project: "{{ __gateway_host_one.project }}"

- name: Describe the site again
  ansible.builtin.include_role:
    name: bolted.metal.site
    tasks_from: check
  vars:
    site_prune: true

- name: Tell the isolation service
  ansible.builtin.include_role:
    name: bolted.metal.isolation
    tasks_from: describe
    apply:
      delegate_to: "{{ site_facts.due.isolation[0] }}"
      become: true
  vars:
    isolation_site: "{{ site_facts }}"

- name: Give the machine the old gateway's state
  bolted.metal.site_machines:
    folder: "{{ gateway_host_site.folder }}"
    step: move_in
    may_be_dead: "{{ __gateway_host_one.project in gateway_host_site.reinstall }}"
    project: "{{ __gateway_host_one.project }}"

- name: Say what is left to do
  ansible.builtin.debug:
    msg: >-
      {{ __gateway_host_one.project }} has moved. Give its people their new bundles, and install
      {{ __gateway_host_one.old_host.address }} anew or switch it off.
