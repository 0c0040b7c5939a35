---
# The main job, on QEMU nodes: node1 and node3 are clean, and node2's flash is altered.
scenario:
  test_sequence: [prepare, converge, idempotence, verify]
