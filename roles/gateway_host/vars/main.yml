---
__gateway_host_packages:
  - corosync
  - pacemaker
  - pacemaker-cli-utils
  - resource-agents
  - iputils-arping
  - libxml2-utils
  - libvirt-daemon
  - libvirt-daemon-driver-qemu
  - libvirt-daemon-driver-secret
  - libvirt-clients
  - python3-libvirt
  - qemu-system-x86
  - qemu-block-extra
  - ceph-common
  - python3-rbd
  - apparmor
__gateway_host_fence_packages: [fence-agents-ipmilan, fence-agents-redfish]
