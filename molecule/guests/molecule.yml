---
# One guest on a watched QEMU member, with real libvirt and swtpm.
scenario:
  name: guests
