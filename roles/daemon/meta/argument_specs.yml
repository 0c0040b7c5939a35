---
argument_specs:
  main:
    short_description: Run hardened units
    options:
      daemon_units:
        type: dict
        description: Each unit by name, as {description, service, unit, after, restart}.
        required: true
