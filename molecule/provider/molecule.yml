---
# A provider's daily work, mostly on light nodes.
scenario:
  test_sequence: [verify]
