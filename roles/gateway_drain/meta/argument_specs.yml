---
argument_specs:
  main:
    short_description: Move the gateways off a gateway host
    description: >-
      Moves the gateways off one gateway host, whose members pause meanwhile. It needs the site's inventory, and refuses
      if the other hosts have no room.
    examples: |
      - name: Empty a host for maintenance
        ansible.builtin.import_role:
          name: bolted.metal.gateway_drain
        vars:
          gateway_drain_host: gw1
    options:
      gateway_drain_host:
        type: str
        description: The gateway host, by its name in the inventory.
        required: true
      gateway_drain_done:
        type: bool
        description: Let the host take gateways again. None moves back by itself.
        default: false
