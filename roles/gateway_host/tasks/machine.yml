---
- name: Bring up to date the machine of {{ __gateway_host_one.project }}
  delegate_to: "{{ __gateway_host_cluster[0] }}"
  become: true
  block:
    - name: Start it
      ansible.builtin.import_tasks: start.yml
      when: __gateway_host_one.project not in __gateway_host_set.new

    # A machine that fails on a new system ends the run, so that a bad image stops one project alone. Any other failure
    # may be its tenant's doing, and holds up nobody else.
    - name: Wait for its daemons
      bolted.metal.site_machines:
        folder: "{{ gateway_host_site.folder }}"
        step: await
        project: "{{ __gateway_host_one.project }}"
      register: __gateway_host_awaited
      ignore_errors: "{{ __gateway_host_one.project not in __gateway_host_set.new and not __gateway_host_started.replaced }}"

    - name: Note that it works, and remove the system that it had
      bolted.metal.gateway_machine:
        image: "{{ __gateway_host_image.id }}"
        project: "{{ __gateway_host_one.project }}"
        confirmed: "{{ __gateway_host_digests[__gateway_host_one.project] }}"
      when: __gateway_host_awaited is succeeded

- name: Note that it is behind
  ansible.builtin.set_fact:
    __gateway_host_behind: "{{ __gateway_host_behind | default([]) + [__gateway_host_one.project] }}"
  when: __gateway_host_awaited is failed
