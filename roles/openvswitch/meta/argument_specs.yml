---
argument_specs:
  main:
    short_description: Set up Open vSwitch
    description: Installs Open vSwitch with one bridge.
    options:
      openvswitch_bridge:
        type: str
        description: The name of the bridge.
        required: true
      openvswitch_datapath:
        type: str
        description: Open vSwitch's datapath. With netdev it needs no kernel module, and is slower.
        choices:
          - system
          - netdev
        required: true
