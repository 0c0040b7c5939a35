---
argument_specs:
  main:
    short_description: List the nodes that the project has or may take
    options:
      node_list_site:
        type: str
        description: The site in sites.yml, if that lists several.
