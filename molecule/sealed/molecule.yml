---
# A sealed enclave with encrypted shares on two QEMU nodes, seen from the provider's place.
scenario:
  name: sealed
