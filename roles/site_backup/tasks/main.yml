---
- name: Back up the isolation service's database
  bolted.metal.site_backup:
    file: "{{ site_backup_file }}"
    chosen_site: "{{ site_backup_site }}"
