---
- name: Show the audit log and node-hours
  bolted.metal.site_log_info:
    since: "{{ site_log_since }}"
    until: "{{ site_log_until }}"
    file: "{{ site_log_file }}"
    chosen_site: "{{ site_log_site }}"
