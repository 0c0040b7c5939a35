---
breaking_changes:
  - >-
    A release, a reboot or a create no longer cuts the power of a member that does not shut down, including one that runs
    your own kernel with no SSH. The member runs on, and the run fails. To cut the power, name the member in
    ``enclave_force_off``.
  - >-
    ``enclave_abandon`` refuses an enclave whose nodes may be running. Name those nodes in ``enclave_force_off``.
  - >-
    While members are running, a create refuses to leave out ``enclave_shares``, ``enclave_egress``, ``enclave_publish``,
    ``enclave_networks``, ``enclave_ssh_keys``, ``enclave_groups`` or ``enclave_borrow`` if the enclave has any. Give
    the variable again, or set it to ``[]`` to remove what it gave.
  - >-
    A create refuses an encrypted disk that the project's quota could not hold at its full size. Lower
    ``enclave_disk_size``, or ask the provider for more.
  - >-
    An encrypted disk that has been rolled back in Ceph does not boot. Restore snapshots with ``enclave_snapshot``, or
    name the member in ``enclave_accept_rollback``.
  - >-
    A watched enclave refuses user data whose programs cannot be known, such as ``#include``, a boothook, a template, or
    ``runcmd`` in a MIME part. Give it as a script that starts with ``#!``.
  - >-
    ``enclave_webhook`` also gets notices whose ``trust`` is ``stale``, of members that are still running. A receiver that
    treats every notice as a cut-off must check that field.
  - >-
    After ``site_restore``, every enrolled node that has no running member is rejected, since it may hold a tenant's
    keys. Run ``node_recover``.
  - >-
    ``enclave.json`` and a gateway's state move to format 2, which release 0.1.0 cannot read. Colleagues who share an
    enclave must upgrade together.
major_changes:
  - >-
    Members wait for their storage with no time limit, check ext4 filesystems before they mount them, and give the space
    of deleted files back to Ceph. A running member gets this, and the other changes to the early userspace, at its next
    boot, so run ``enclave_reboot`` after the upgrade.
  - >-
    Encrypted shares are btrfs, so a block that Ceph has lost is an I/O error. To convert an older share, release its
    enclave and create it again.
minor_changes:
  - "``enclave_snapshot_action=new`` takes a snapshot at every run. Taking one under a name that exists now warns."
  - A create renews each lease that is half over, and shuts a member down in time if its lease cannot be renewed.
  - "``status.json`` has ``time``, and ``seen`` for each member."
  - The isolation service has the route ``POST /v1/ways``, and an audit warns of a VLAN that has no node.
security_fixes:
  - >-
    A revocation was lost if the gateway's disk was full, if the gateway was rebuilt before the next create, or if the
    enclave was abandoned. It is now enforced first, and kept in Ceph and in the site's log too.
  - "``status.json`` stayed ``trusted`` when a run could not look at the members."
  - A revoked member with no IPsec kept its egress and published ports until its port was shut.
  - The certificate of a watched member was renewed while nothing was known of it.
  - Members refused bulletins, revocations included, after the gateway's clock had been put back.
bugfixes:
  - An old copy of the keys could delete a newer member's encrypted disk, on a rebuilt gateway or after an abandonment.
  - Watched members were powered off when the gateway's trunk or a switch was down. They are now ``stale``.
  - An interrupted restore or deletion left a disk or a share that the next create served.
  - One disk that was stuck at the storage quota stopped all of the project's disks, and nothing could be deleted.
  - A login key with the mode 0644 made healthy members ``unreachable``.
  - Of two colleagues who rebooted members at once, one failed only after its member was down.
  - A first create that was killed could not resume if another enclave had taken its subnet.
  - A filer that CephFS had evicted did not come back.
  - The isolation service could lose its last commit in a power cut.
  - >-
    A full ``BOLTED_HOME`` gave an error with no path, and left temporary files. Delete any older ones from the
    enclave's folder: their names are a dot and eight random characters.
  - >-
    A watched member was revoked for a path that is not UTF-8, for an image that took the name of a public one, or for a
    very long IMA list.
