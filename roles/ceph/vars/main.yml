---
__ceph_packages: [ceph-mon, ceph-mgr, ceph-osd]
__ceph_monitor: /var/lib/ceph/mon/ceph-{{ inventory_hostname_short }}
__ceph_manager: /var/lib/ceph/mgr/ceph-{{ inventory_hostname_short }}
