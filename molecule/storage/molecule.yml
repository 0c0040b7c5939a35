---
# Ceph on three hosts, quotas, and a cluster that we do not manage. It needs a lab made with LAB_CEPH=3.
scenario:
  test_sequence: [verify]
