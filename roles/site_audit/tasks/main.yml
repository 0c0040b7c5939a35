---
- name: Compare the switches and BMCs with the database
  bolted.metal.site_audit:
    repair: "{{ site_audit_repair }}"
    chosen_site: "{{ site_audit_site }}"
    html: "{{ site_audit_html }}"
    gateway_hosts: "{{ __site_audit_hosts | default({}) }}"  # which the playbook has asked
