---
# Members that are writing, while Ceph, the gateway, the trunk, the quota or the gateway's disk gives out.
scenario:
  test_sequence: [verify]
