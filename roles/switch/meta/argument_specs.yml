---
argument_specs:
  main:
    short_description: Prepare a switch
    options:
      switch_driver:
        type: str
        description: The make of switch.
        choices:
          - ovs
        default: ovs
      switch_bridge:
        type: str
        description: Open vSwitch's bridge.
        default: br-bolted
      switch_datapath:
        type: str
        description: Open vSwitch's datapath. netdev needs no kernel module, and is slower.
        choices:
          - system
          - netdev
        default: system
      switch_managed_ports:
        type: list
        description: The ports of nodes and gateways.
        elements: str
        required: true
      switch_login_key:
        type: str
        description: The isolation service's public SSH key.
        required: true
  apply:
    short_description: Set ports and read them back
    options:
      switch_ports:
        type: dict
        description: Each port's mode and vlans.
        required: true
