---
breaking_changes:
  - >-
    A release erases the node's local disks, and so does the recovery of a node that was abandoned, reclaimed or at its
    lease's end. Copy what you need from them first. Before upgrading, the provider names any disk that must stay in the
    node's ``keep_disks``, and installs the recovery timer.
  - >-
    After the upgrade, a free node that has local disks and has had a tenant is rejected until they are erased. Run
    ``node_recover``. Release 0.1.0 saw no disk behind ``mpi3mr``, ``vmd``, ``hpsa`` or ``aacraid``, so run ``node_enrol``
    on such nodes, and then ``node_recover`` with ``node_recover_wipe_disks``. A node that a tenant releases with 0.1.0
    also goes through recovery.
  - >-
    A node with a storage controller that the firmware cannot drive stays out of the pool after a tenant. Turn the
    controller off, name it in ``keep_disks``, or add its driver to ``firmware_build_flash_drivers``.
  - >-
    A node that has InfiniBand or another fabric, a live NIC that the inventory does not name, or a NIC with no driver, is
    not rented. Name each such link in the node's ``accept_links``, or remove it and run ``node_enrol``.
  - >-
    ``site_deploy`` and ``site_audit`` fail if a gateway reaches a BMC, a switch or another gateway. Filter its uplink, for
    example with ``router.nft`` from the site's folder.
  - >-
    ``site_deploy`` refuses a new project the gateway's host and the pools of one that has left. Install the host anew and
    delete the pools, or hand them over with ``site_adopt``.
  - >-
    Removing a person replaces the project's Ceph key and its gateway's token. Give the others their new bundles.
  - >-
    A new ``sealed`` enclave takes only nodes with memory encryption or LinuxBoot in flash. To take others, set
    ``enclave_require_memory_encryption`` to false. Enrol flashed nodes again, so that they are known as such.
  - Evidence bundles are written in format 2. Auditors must upgrade to check them.
minor_changes:
  - The firmware erases a disk with the drive's own sanitize or secure format where it has one, and reads a sample back.
  - Names can be like ``j.smith``, ``alice@uni.example``, ``cs_101``, ``r1-n01.dc.example``, ``7XK2Q53`` and ``ubuntu-24.04``.
  - "``node_list`` shows each disk's serial number, and the disks that are never erased."
security_fixes:
  - The next tenant of a node could read its local disks.
  - A project that took a departed one's name got its pools, shares and log.
  - A person who had left, and on an existing Ceph a project that had, kept a Ceph key that worked.
  - A member that was replaced from a snapshot kept the key of its encrypted disk.
  - An image that was made from an XFS disk held the contents of deleted files.
  - After ``site_restore=nothing``, nodes were free with their tenants' keys in memory.
bugfixes:
  - A run offered the gateway a key that it had refused again and again, until the gateway shut that address out.
