---
argument_specs:
  main:
    short_description: Deploy a container for each project's filers
    description: >-
      Gives each project that the inventory puts on this host a container for its filers, which only its gateway can
      enter.
    options:
      filer_host_cpus:
        type: float
        description: The most CPUs that one project's filers may use.
        default: 2
      filer_host_memory:
        type: str
        description: The most memory that one project's filers may use.
        default: 4G
      filer_host_site:
        type: dict
        description: The facts about the site that the role site has gathered.
        required: true
