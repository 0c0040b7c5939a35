---
__ceph_packages: [ceph-mon, ceph-osd]
__ceph_monitor: /var/lib/ceph/mon/ceph-{{ inventory_hostname_short }}
