---
argument_specs:
  main:
    short_description: Run hardened units
    description: >-
      Runs daemons as hardened systemd units. A unit is restarted if a file that it reads has changed since it started.
    options:
      daemon_units:
        type: dict
        description: >-
          The units by name, each as {description, service, unit, after, reads}. A unit is restarted when a file in its
          reads changes.
        required: true
