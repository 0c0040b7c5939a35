---
- name: Compare the switches and BMCs with the database
  bolted.metal.site_audit:
    repair: "{{ site_audit_repair }}"
    chosen_site: "{{ site_audit_site }}"
    html: "{{ site_audit_html }}"
    gateway_hosts: >-
      {{ dict(__site_audit_asked | map(attribute='inventory_hostname')
              | zip(__site_audit_asked | map(attribute='__site_audit_cluster'))) }}
  vars:
    __site_audit_asked: >-
      {{ groups.bolted_gateway_hosts | default([]) | map('extract', hostvars) | selectattr('__site_audit_cluster', 'defined') }}
