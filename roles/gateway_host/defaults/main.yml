---
gateway_host_accelerator: kvm
gateway_host_apparmor: true
gateway_host_memory:
