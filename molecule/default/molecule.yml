---
# The main job, on QEMU nodes: node1 and node3 are clean. The flash of node2 is altered; once recovered, it is sealed.
scenario:
  test_sequence: [prepare, converge, idempotence, verify]
