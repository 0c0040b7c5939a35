---
argument_specs:
  main:
    short_description: Check the inventory and prepare the site's secrets
    description: >-
      Checks the provider's inventory, makes the site's secrets on the controller, and writes each project's bundle.
    options:
      site_name:
        type: str
        description: The site's name.
        required: true
      site_vlans:
        type: list
        elements: str
        description: The VLANs that tenants may use, such as 100-199.
        required: true
      site_nodes:
        type: dict
        description: The servers by name. docs/provider.md lists the keys of each.
        required: true
      site_projects:
        type: dict
        description: The projects by name. One must be named provider. docs/provider.md lists the keys of each.
        required: true
      site_hosts:
        type: dict
        description: >-
          The site's hosts, as lists under the keys switches, isolation, ceph, filers, gateways and gateway_hosts. By
          default they come from the inventory's groups, such as bolted_switches.
      site_uplinks:
        type: raw
        description: The switch ports that lead to other switches, each as {switch, port, to}.
      site_pairs:
        type: raw
        description: The pairs of leaves that MLAG or vPC joins, each as {switches, peer_link}.
      site_node_settings:
        type: dict
        description: >-
          Keys for the nodes whose own entries lack them, such as a BMC's login. Map a node's name, or a pattern such as
          a*, to those keys.
      site_discover:
        type: dict
        description: >-
          Where site_preflight looks for Redfish BMCs that the inventory lacks, as {addresses, username, password,
          approved, port}.
      site_netbox:
        type: dict
        description: The inventory plugin bolted.metal.netbox sets this, to say which nodes it found.
      site_remove_nodes:
        type: list
        elements: str
        description: The deployed nodes that may leave the site although NetBox does not mark them as decommissioning.
      site_networks:
        type: dict
        description: The provider's own networks that projects can be granted. Map each name to its VLAN.
      site_ceph:
        type: dict
        description: >-
          An existing Ceph cluster that site_deploy does not manage, as {fsid, monitors}. It may also have a filesystem,
          and a crush_rule and placement_groups for each pool.
      site_mtu:
        type: int
        description: The MTU of tenants' networks, from 1500 to 9214.
        default: 1500
      site_machines:
        type: dict
        description: >-
          The addresses of the gateways that run as machines, their size, and what they may reach. docs/gateways.md
          lists its keys.
      site_reinstall:
        type: list
        elements: str
        description: The projects whose machines get a new system from the image. Their enclaves stay as they are.
      site_rotate:
        type: list
        elements: str
        description: >-
          The secrets to replace with new ones. Each is PROJECT, PROJECT/PERSON, certificate, authority, switch_key or
          monitor.
      site_adopt:
        type: list
        elements: str
        description: >-
          The projects that get the pool, shares, log and gateway that an earlier project of the same name has left.
      site_audit_interval:
        type: int
        description: The seconds between the isolation service's own audits.
        default: 900
      site_folder:
        type: path
        description: >-
          The folder that holds the site's secrets and the projects' bundles. The default is ~/.config/bolted-site/NAME.
      site_port:
        type: int
        description: The TCP port of the isolation service.
        default: 8443
      site_airlock_timeout:
        type: int
        description: The seconds after which the isolation service takes back a node that is still in an airlock.
        default: 3600
      site_warm_nodes:
        type: int
        description: How many free nodes are kept booted, scrubbed and unclaimed, so that a create need not wait for them.
        default: 0
      site_boot_timeout:
        type: int
        description: >-
          The seconds that a run waits for a node's firmware, and then again for the member's SSH. It waits 400 more for
          each TiB of the node's memory.
        default: 900
      site_kernel_arguments:
        type: str
        description: Arguments that are added to every member's kernel command line.
        default: ''
  check:
    short_description: Only check the inventory, and write what the hosts need
    description: Checks the inventory, and writes what the hosts need to the site's folder. It visits no host.
    options:
      site_prune:
        type: bool
        description: Drop the secrets of projects and people that have left.
  bundle:
    short_description: Write the bundle of this gateway's project
    description: >-
      Writes the bundles of one project. It runs on the project's gateway, so that it can read the gateway's host key.
    options:
      site_facts:
        type: dict
        description: The facts about the site that the main entry point has gathered.
        required: true
