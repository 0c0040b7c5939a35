---
# An enclave as a place to work, on light nodes.
scenario:
  name: working
