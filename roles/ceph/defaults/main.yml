---
ceph_devices: []
ceph_replicas: 3
ceph_settings: {}
