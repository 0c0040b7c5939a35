---
argument_specs:
  main:
    short_description: Recover rejected nodes
    options:
      node_recover_nodes:
        type: raw
        description: The nodes to try. The default is every rejected node.
        default: []
      node_recover_site:
        type: str
        description: The site in sites.yml, if that lists several.
