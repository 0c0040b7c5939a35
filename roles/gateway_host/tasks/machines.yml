---
- name: Pack the machines' settings
  ansible.builtin.include_role:
    name: bolted.metal.gateway
    tasks_from: settings
  vars:
    gateway_machines: "{{ gateway_host_site }}"

- name: Set the fences, and stop the machines of projects that have left
  bolted.metal.gateway_cluster:
    image: "{{ __gateway_host_image.id }}"
    settings: "{{ __gateway_host_digests }}"
  delegate_to: "{{ __gateway_host_cluster[0] }}"
  become: true
  register: __gateway_host_set

- name: Free their numbers and addresses
  bolted.metal.site_machines:
    folder: "{{ gateway_host_site.folder }}"
    step: forget
  when: __gateway_host_set.settled

- name: Put the image into Ceph
  when: not __gateway_host_set.has_image and not ansible_check_mode
  delegate_to: "{{ __gateway_host_cluster[0] }}"
  become: true
  block:
    - name: Copy the image
      ansible.builtin.copy:
        src: "{{ __gateway_host_image.folder }}/root.img"
        dest: /var/lib/libvirt/images/bolted-root.img
        mode: "0600"

    - name: Import it
      bolted.metal.gateway_cluster:
        image: "{{ __gateway_host_image.id }}"
        settings: "{{ __gateway_host_digests }}"
        upload: /var/lib/libvirt/images/bolted-root.img

- name: Start the new machines, which boot side by side
  ansible.builtin.include_tasks: start.yml
  loop: "{{ __gateway_host_set.new | map('extract', gateway_host_site.machines.projects) }}"
  loop_control: &each
    loop_var: __gateway_host_one
    label: "{{ __gateway_host_one.project }}"
  when: not ansible_check_mode

- name: Wait for those, and replace or update the others, one at a time
  ansible.builtin.include_tasks: machine.yml
  loop: "{{ (__gateway_host_set.new + __gateway_host_set.due) | unique | map('extract', gateway_host_site.machines.projects) }}"
  loop_control: *each
  when: not ansible_check_mode

- name: Move in the projects that had a host of their own
  ansible.builtin.include_tasks: move.yml
  loop: "{{ __gateway_host_current | selectattr('old_host') }}"
  loop_control: *each
  when: not ansible_check_mode

- name: Write the bundles
  bolted.metal.site_bundle:
    folder: "{{ gateway_host_site.folder }}"
    project: "{{ __gateway_host_one.project }}"
    site: "{{ gateway_host_site.name }}"
    host_key: "{{ __gateway_host_one.host_key }}"
    entry:
      url: "{{ gateway_host_site.url }}"
      boot_timeout: "{{ gateway_host_site.boot_timeout }}"
      kernel_arguments: "{{ gateway_host_site.kernel_arguments }}"
      ceph: "{{ __gateway_host_one.ceph }}"
      gateway:
        address: "{{ __gateway_host_one.address }}"
        port: 22
        user: root
        trunk: eth1
        datapath: system
        ipsec: kernel
        verifiers: "{{ __gateway_host_one.verifiers }}"
        mtu: "{{ gateway_host_site.mtu }}"
        airlock_subnet: "{{ __gateway_host_one.airlock_subnet }}"
  loop: "{{ __gateway_host_current }}"
  loop_control: *each
