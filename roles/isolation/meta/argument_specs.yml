---
argument_specs:
  main:
    short_description: Deploy the isolation service
    options:
      isolation_folder:
        type: path
        description: The site's folder on the controller.
        required: true
      isolation_port:
        type: int
        description: The port to listen on.
        required: true
      isolation_switches:
        type: list
        description: Each switch's switch_access.
        elements: dict
        required: true
