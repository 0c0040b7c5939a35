---
# What the next project gets of the one before: local disks, a name, a gateway's host. And the gateways' fences.
scenario:
  test_sequence: [verify]
