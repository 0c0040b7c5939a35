---
# Gateways as machines, on two hosts that fail.
scenario:
  name: gateways
