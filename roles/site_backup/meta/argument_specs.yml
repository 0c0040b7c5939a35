---
argument_specs:
  main:
    short_description: Back up the isolation service's database
    description: >-
      Copies the isolation service's database to a file, which holds no secret. To restore it, give the file to
      site_deploy as site_restore. Only the provider can run it.
    examples: |
      - name: Back the database up
        ansible.builtin.import_role:
          name: bolted.metal.site_backup
        vars:
          site_backup_file: isolation.db
    options:
      site_backup_file:
        type: path
        description: The file to which the backup is written.
        required: true
      site_backup_site:
        type: str
        description: Which site in sites.yml to use, if that file lists several.
