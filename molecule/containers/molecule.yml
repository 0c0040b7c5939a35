---
# Two containers on a watched QEMU member, with real podman.
scenario:
  name: containers
