---
# Nodes that wait in their firmware, and nodes that lag behind the others.
scenario:
  test_sequence: [verify]
