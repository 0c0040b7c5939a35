---
argument_specs:
  main:
    short_description: Check the inventory and prepare the site's secrets
    options:
      site_name:
        type: raw
        description: The site's name.
        required: true
      site_vlans:
        type: raw
        description: The VLANs that tenants may use, such as 100-199.
        required: true
      site_nodes:
        type: dict
        description: The servers by name, each {mac, switch, port, bmc, by_name_only}. A bmc is {address, username,
          password, port, cipher_suite}.
        required: true
      site_projects:
        type: dict
        description: The projects by name, each {gateway, switch, port, max_rejections}. One must be named
          provider.
        required: true
      site_hosts:
        type: dict
        description: The hosts under switches, isolation, ceph and gateways. site_deploy fills it from its
          groups.
        required: true
      site_folder:
        type: path
        description: Where secrets and bundles are kept. The default is ~/.config/bolted-site/NAME.
      site_port:
        type: int
        description: The isolation service's port.
        default: 8443
      site_airlock_timeout:
        type: int
        description: Seconds after which an airlock is taken back.
        default: 3600
      site_boot_timeout:
        type: int
        description: Seconds that tenants wait for a node's firmware, and again for its SSH.
        default: 900
      site_kernel_arguments:
        type: str
        description: Added to every member's kernel command line.
        default: ''
  bundle:
    short_description: Write the bundle of this gateway's project
    options:
      site_facts:
        type: dict
        description: What the main entry point learnt.
        required: true
