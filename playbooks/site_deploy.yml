---
- name: Check the inventory and prepare the site's secrets
  hosts: localhost
  gather_facts: false
  roles:
    - bolted.metal.site

- name: Check that the first play ran
  hosts: bolted_switches, bolted_isolation, bolted_ceph, bolted_gateways
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check that --limit includes the controller  # noqa: run-once[task]
      ansible.builtin.assert:
        that: hostvars.localhost.site_facts is defined
        fail_msg: The controller prepares what every host needs, so add localhost to --limit.
        quiet: true
      run_once: true

- name: Check the gateway hosts
  hosts: "{{ hostvars.localhost.site_facts.due.gateway_hosts | default([]) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Check their memory and their fences
      ansible.builtin.import_role:
        name: bolted.metal.gateway_host
        tasks_from: check
      vars:
        gateway_host_site: "{{ hostvars.localhost.site_facts }}"

- name: Deploy the switches that run Open vSwitch
  hosts: "{{ hostvars.localhost.site_facts.due.switches | default([]) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: bolted.metal.switch
      switch_site: "{{ hostvars.localhost.site_facts }}"
      when: hostvars.localhost.site_facts.switches[inventory_hostname].driver == 'ovs'

- name: Deploy the gateway hosts
  hosts: "{{ hostvars.localhost.site_facts.due.gateway_hosts | default([]) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: bolted.metal.gateway_host
      gateway_host_site: "{{ hostvars.localhost.site_facts }}"

- name: Deploy the isolation service
  hosts: "{{ hostvars.localhost.site_facts.due.isolation | default([]) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: bolted.metal.isolation
      isolation_site: "{{ hostvars.localhost.site_facts }}"
      isolation_restore: "{{ site_restore | default('') }}"

- name: Drop the secrets of those who have left, now that the service has accepted it
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Drop them
      ansible.builtin.import_role:
        name: bolted.metal.site
        tasks_from: departures
      when: site_facts.due != {}

- name: Deploy Ceph
  hosts: "{{ hostvars.localhost.site_facts.due.ceph | default([]) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: bolted.metal.ceph
      ceph_site: "{{ hostvars.localhost.site_facts }}"
      ceph_monitors: "{{ hostvars.localhost.site_facts.due.ceph }}"

- name: Deploy the filer hosts
  hosts: "{{ hostvars.localhost.site_facts.due.filers | default([]) }}"
  gather_facts: false
  become: true
  roles:
    - role: bolted.metal.filer_host
      filer_host_site: "{{ hostvars.localhost.site_facts }}"

- name: Serve the projects that bring their own gateway
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Write their bundles
      ansible.builtin.import_role:
        name: bolted.metal.site
        tasks_from: own_bundles
      when: site_facts.due != {}

- name: Deploy the gateways that are machines, and write their projects' bundles
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Deploy them through a gateway host that this run has reached
      ansible.builtin.include_role:
        name: bolted.metal.gateway_host
        tasks_from: machines
      vars:
        gateway_host_site: "{{ site_facts }}"
      when: >-
        site_facts.due.gateway_hosts | default([]) | map('extract', hostvars)
        | selectattr('__gateway_host_ready', 'defined') != []

- name: Clear away what the machines no longer use
  hosts: "{{ hostvars.localhost.site_facts.due.gateway_hosts | default([]) }}"
  gather_facts: false
  become: true
  tasks:
    - name: Remove old definitions, keys and kernels
      ansible.builtin.import_role:
        name: bolted.metal.gateway_host
        tasks_from: domains
      vars:
        gateway_host_site: "{{ hostvars.localhost.site_facts }}"
      when: not ansible_check_mode

- name: Deploy the gateways and write the projects' bundles
  hosts: "{{ hostvars.localhost.site_facts.due.gateways | default([]) }}"
  gather_facts: false
  become: true
  vars:
    site_facts: "{{ hostvars.localhost.site_facts }}"
  pre_tasks:
    - name: Check that the host is new, or this project's
      ansible.builtin.import_role:
        name: bolted.metal.site
        tasks_from: stamp
  roles:
    - role: bolted.metal.gateway
      gateway_service:
        url: "{{ site_facts.url }}"
        ca: "{{ site_facts.folder }}/tls/ca.pem"
        hold_token: "{{ site_facts.gateways[inventory_hostname].hold_token }}"
      gateway_ceph: "{{ site_facts.gateways[inventory_hostname].ceph }}"
      gateway_login_keys: "{{ site_facts.gateways[inventory_hostname].login_keys }}"
      gateway_retired_keys: "{{ site_facts.gateways[inventory_hostname].retired_keys }}"
      gateway_mtu: "{{ site_facts.mtu }}"
  tasks:
    - name: Check the gateway's fences
      ansible.builtin.import_role:
        name: bolted.metal.site
        tasks_from: fences

    - name: Write the project's bundles
      ansible.builtin.import_role:
        name: bolted.metal.site
        tasks_from: bundle

- name: Name the machines that are behind
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check that every machine took up its settings
      ansible.builtin.assert:
        that: __gateway_host_behind is undefined
        fail_msg: >-
          All else is deployed, but the gateway of {{ __gateway_host_behind | default([]) | join(', ') }} did not take up
          its settings. The task "Wait for its daemons" says why.
        quiet: true
