---
__openvswitch_packages: [openvswitch-switch]
