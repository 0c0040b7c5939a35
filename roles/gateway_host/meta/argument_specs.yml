---
argument_specs:
  main:
    short_description: Deploy a host that runs gateways as machines
    description: Deploys Open vSwitch, libvirt, Pacemaker and the rules that confine each project's machine.
    options:
      gateway_host_trunk:
        type: raw
        description: The gateway host's NIC that is cabled to a switch, or the NICs of its port channel.
        required: true
      gateway_host_ports:
        type: raw
        description: >-
          Where that is cabled, as {switch, port}. The port may be a port channel. For a pair of leaves, list one on each.
        required: true
      gateway_host_fence:
        type: raw
        description: >-
          How the other gateway hosts cut this one's power, as {agent, ip} with more of that fence agent's parameters. A
          list of them is tried in order.
        required: true
      gateway_host_memory:
        type: str
        description: The memory that the host has for machines. The default is all but 2G.
      gateway_host_accelerator:
        type: str
        description: With emulated, the host needs no KVM. Its machines are then slow, and QEMU does not promise to confine them.
        choices: [kvm, emulated]
        default: kvm
      gateway_host_apparmor:
        type: bool
        description: Whether each machine's process must run under an AppArmor profile.
        default: true
      gateway_host_site:
        type: dict
        description: The facts about the site that the role site has gathered.
        required: true
