---
# Shared files on QEMU nodes, with filers on a gateway and on a filer host. The scenario sealed has encrypted ones.
scenario:
  name: shares
