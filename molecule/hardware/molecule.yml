---
# What only a real boot can show: firmware, kexec, memory and disks, on QEMU nodes.
scenario:
  name: hardware
