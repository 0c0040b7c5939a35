---
argument_specs:
  main:
    short_description: Deploy the isolation service
    description: Deploys the isolation service.
    options:
      isolation_site:
        type: dict
        description: The facts about the site that the role site has gathered.
        required: true
      isolation_restore:
        type: str
        description: >-
          For a host that has no database, a file from site_backup, or 'nothing' to start empty. Otherwise an empty
          string.
        required: true
  preflight:
    short_description: List each server's TPM, boot mode and firmware
    description: Asks each server's BMC for the settings that Bolted needs, and changes only the servers that are named.
    options:
      isolation_site:
        type: dict
        description: The facts about the site that the role site has gathered.
        required: true
      isolation_fix:
        type: raw
        description: The nodes whose BMCs are to put their settings right.
        required: true
