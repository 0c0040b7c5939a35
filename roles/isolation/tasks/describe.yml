---
- name: Describe the site, unless that would drop a node or a VLAN that is in use
  ansible.builtin.copy:
    src: "{{ isolation_site.folder }}/isolation/site.json"
    dest: /etc/bolted-isolation/site.json
    owner: bolted-isolation
    mode: "0400"
    validate: env PYTHONPATH=/opt/bolted {{ __isolation_command }} --check %s
  diff: false
