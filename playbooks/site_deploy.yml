---
- name: Check the inventory and prepare the site's secrets
  hosts: localhost
  gather_facts: false
  vars:
    site_hosts:
      switches: "{{ groups.bolted_switches | default([]) }}"
      isolation: "{{ groups.bolted_isolation | default([]) }}"
      ceph: "{{ groups.bolted_ceph | default([]) }}"
      gateways: "{{ groups.bolted_gateways | default([]) }}"
  roles:
    - bolted.metal.site

- name: Deploy the switches
  hosts: bolted_switches
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: bolted.metal.switch
      switch_managed_ports: "{{ hostvars.localhost.site_facts.switch_ports[inventory_hostname] }}"
      switch_login_key: "{{ hostvars.localhost.site_facts.switch_key }}"

- name: Deploy the isolation service
  hosts: bolted_isolation
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: bolted.metal.isolation
      isolation_folder: "{{ hostvars.localhost.site_facts.folder }}"
      isolation_port: "{{ hostvars.localhost.site_facts.port }}"
      isolation_switches: "{{ groups.bolted_switches | map('extract', hostvars, 'switch_access') }}"

- name: Deploy Ceph
  hosts: bolted_ceph
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: bolted.metal.ceph
      ceph_site: "{{ hostvars.localhost.site_facts }}"
      ceph_monitors: "{{ groups.bolted_ceph }}"

- name: Deploy the gateways and write the projects' bundles
  hosts: bolted_gateways
  gather_facts: false
  become: true
  vars:
    site_facts: "{{ hostvars.localhost.site_facts }}"
  roles:
    - role: bolted.metal.gateway
      gateway_ceph: "{{ site_facts.gateways[inventory_hostname].ceph }}"
      gateway_login_key: "{{ site_facts.gateways[inventory_hostname].login_key }}"
  tasks:
    - name: Write the project's bundle
      ansible.builtin.import_role:
        name: bolted.metal.site
        tasks_from: bundle
