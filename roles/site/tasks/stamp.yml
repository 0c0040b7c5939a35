---
- name: Read whose gateway the host has been
  ansible.builtin.slurp:
    src: "{{ item }}"
  loop: [/etc/bolted-project, /etc/bolted/warden.json, /root/.ssh/authorized_keys]
  register: __site_found
  failed_when: __site_found.content is undefined and 'not found' not in __site_found.msg | lower

- name: Refuse a host on which another project has been root
  bolted.metal.site_host:
    host: "{{ inventory_hostname }}"
    gateway: "{{ site_facts.gateways[inventory_hostname] }}"
    found: "{{ dict(['stamp', 'settings', 'keys'] | zip(__site_found.results | map(attribute='content', default=''))) }}"

- name: Stamp the host with its project's identity
  ansible.builtin.copy:
    content: "{{ site_facts.gateways[inventory_hostname].project }} {{ site_facts.gateways[inventory_hostname].identity }}\n"
    dest: /etc/bolted-project
    mode: "0644"
