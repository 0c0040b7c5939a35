---
argument_specs:
  main:
    short_description: Compare the switches and BMCs with the database
    description: >-
      Compares every switch and BMC with the isolation service's database. It names each difference, and fails if any is
      left. Only the provider can run it.
    examples: |
      - name: Audit the site
        ansible.builtin.import_role:
          name: bolted.metal.site_audit
        vars:
          site_audit_html: site.html
    options:
      site_audit_repair:
        type: bool
        description: >-
          First correct the differences that the isolation service can. It never touches a port that the inventory does
          not name.
        default: false
      site_audit_site:
        type: str
        description: Which site in sites.yml to use, if that file lists several.
      site_audit_html:
        type: path
        description: >-
          A file to which the findings, racks, ports, VLANs and leases are written, as one self-contained HTML page.
