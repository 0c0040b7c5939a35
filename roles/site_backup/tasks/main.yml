---
- name: Back up the isolation service's database
  bolted.metal.site_backup:
    file: "{{ site_backup_file }}"
    site: "{{ site_backup_site }}"
