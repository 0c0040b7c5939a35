---
argument_specs:
  main:
    short_description: Take nodes back from their tenants
    options:
      node_reclaim_nodes:
        type: raw
        description: The nodes.
        required: true
      node_reclaim_reason:
        type: str
        description: What the audit log tells their tenants.
        default: no reason given
      node_reclaim_site:
        type: str
        description: The site in sites.yml, if that lists several.
