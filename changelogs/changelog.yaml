---
ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: The first release, with ``open``, ``attested`` and ``sealed``
        enclaves on Open vSwitch, IOS and EOS switches, IPMI and Redfish BMCs, and
        Ceph. It has run only against emulated hardware.
    release_date: '2026-12-26'
  0.2.0:
    changes:
      breaking_changes:
        - A VLAN that a trunk outside the inventory allows is no longer given to tenants,
          since their traffic would leave by that trunk. Before you upgrade, run ``site_audit``,
          and take ``site_vlans`` off each trunk that it names.
        - A create refuses a longer ``enclave_watch_grace`` or ``enclave_watch_interval``,
          a wider ``enclave_policy``, and a webhook or a hook that is left out. Put
          the value back, or name the variable in ``enclave_weaken`` for that run.
        - 'A create refuses a protection without its prefix, such as ``profile: sealed``.
          Add ``enclave_`` to its name, or if the variable is your own, set the ``enclave_``
          one too.'
        - A create refuses an encrypted disk that the project's quota could not hold
          at its full size. Lower ``enclave_disk_size``, or ask the provider for more.
        - A length of time in ``M``, and a lease in ``m``, is refused as ambiguous.
          Write ``minutes`` or ``months``.
        - A new ``sealed`` enclave takes only nodes with memory encryption or LinuxBoot
          in flash. To take others, set ``enclave_require_memory_encryption`` to false.
          Enrol flashed nodes again, so that they are known as such.
        - A node that has InfiniBand or another fabric, a live NIC that the inventory
          does not name, or a NIC with no driver, is not rented. Name each such link
          in the node's ``accept_links``, or remove it and run ``node_enrol``.
        - A node with a storage controller that the firmware cannot drive stays out
          of the pool after a tenant. Turn the controller off, name it in ``keep_disks``,
          or add its driver to ``firmware_build_flash_drivers``.
        - A protection, ``enclave_placement``, ``enclave_select``, or a key of a node
          or a project is refused if it has no value. Give it one, or leave it out.
        - A release erases the node's local disks, and so does the recovery of a node
          that was abandoned, reclaimed or at its lease's end. Copy what you need
          from them first. Before upgrading, the provider names any disk that must
          stay in the node's ``keep_disks``, and installs the recovery timer.
        - A release, a reboot or a create no longer cuts the power of a member that
          does not shut down, including one that runs your own kernel with no SSH.
          The member runs on, and the run fails. To cut the power, name the member
          in ``enclave_force_off``.
        - A tenant is no longer told why a BMC failed. The cause is in the provider's
          log, in the BMC's own words.
        - A watched enclave refuses user data whose programs cannot be known, such
          as ``#include``, a boothook, a template, or ``runcmd`` in a MIME part. Give
          it as a script that starts with ``#!``.
        - After ``site_restore``, every enrolled node that has no running member is
          rejected, since it may hold a tenant's keys. Run ``node_recover``.
        - After the upgrade, a free node that has local disks and has had a tenant
          is rejected until they are erased. Run ``node_recover``. Release 0.1.0 saw
          no disk behind ``mpi3mr``, ``vmd``, ``hpsa`` or ``aacraid``, so run ``node_enrol``
          on such nodes, and then ``node_recover`` with ``node_recover_wipe_disks``.
          A node that a tenant releases with 0.1.0 also goes through recovery.
        - An encrypted disk that has been rolled back in Ceph does not boot. Restore
          snapshots with ``enclave_snapshot``, or name the member in ``enclave_accept_rollback``.
        - An upgraded gateway refuses a controller of release 0.1.0, which could lose
          data, and tells it to upgrade. Members run on, and ``enclave_renew`` works.
          Upgrade the collection on each controller, including those that run ``enclave_timer``.
        - 'Each entry of ``enclave_publish`` needs ``sources``. To keep a port open
          to everybody, add ``sources: 0.0.0.0/0``.'
        - Evidence bundles are written in format 2. Auditors must upgrade to check
          them.
        - 'On an existing Ceph, a new project gets a pool for shares only if it asks.
          Add ``shares: true`` to its entry. Projects that are deployed already keep
          theirs.'
        - Removing a person replaces the project's Ceph key and its gateway's token.
          Give the others their new bundles.
        - The baseline of a board that runs its own application, or whose hardware
          tables vary, has more fields. Tenants and auditors must upgrade before they
          use such a node. Baselines that release 0.1.0 stored need no change.
        - The roles' options have real types and choices, which Ansible checks when
          your own playbook imports a role. Write each value as the reference shows
          it, or set ``rolespec_validate`` to false. The collection's playbooks take
          what they took.
        - While members are running, a create refuses to leave out ``enclave_shares``,
          ``enclave_egress``, ``enclave_publish``, ``enclave_networks``, ``enclave_ssh_keys``,
          ``enclave_groups`` or ``enclave_borrow`` if the enclave has any. Give the
          variable again, or set it to ``[]`` to remove what it gave.
        - '``enclave.json`` and a gateway''s state move to format 2, which release
          0.1.0 cannot read. Colleagues who share an enclave must upgrade together.'
        - '``enclave_abandon`` refuses an enclave whose nodes may be running. Name
          those nodes in ``enclave_force_off``.'
        - '``enclave_reboot`` runs the hooks of the last create if it is given none.
          To do without them, run a create that leaves them out, with ``enclave_weaken``.'
        - '``enclave_snapshot_action=restore`` shuts a running member down and admits
          it again, where it used to refuse. To see what it would do, use ``--check``.'
        - '``enclave_webhook`` also gets notices whose ``trust`` is ``stale``, of
          members that are still running. A receiver that treats every notice as a
          cut-off must check that field.'
        - '``gpu`` in ``enclave_select`` must be a PCI id, ``nvidia``, ``amd`` or
          ``intel``. Take the id from ``node_list``.'
        - '``node_accept`` records the changed values of an accepted node only with
          ``node_accept_digest``. Run it with ``node_accept_preview=true`` first,
          which prints that digest.'
        - '``reboot`` on a member now comes back by itself, with kexec, and does not
          go through the gate. To have the node scrubbed and attested again, run ``enclave_reboot``.
          A running member gets this at its next ``enclave_reboot``.'
        - '``site_deploy`` and ``site_audit`` fail if a gateway reaches a BMC, a switch
          or another gateway. Filter its uplink, for example with ``router.nft`` from
          the site''s folder.'
        - '``site_deploy`` refuses a new project the gateway''s host and the pools
          of one that has left. Install the host anew and delete the pools, or hand
          them over with ``site_adopt``.'
        - '``site_deploy`` refuses a switch that has ``switch_login`` and no ``switch_driver``,
          and a switch or a gateway that shares its address with another. Correct
          the inventory.'
        - '``site_preflight`` checks each make''s BIOS settings, network boot on the
          cabled NIC, Secure Boot and the console, so it can fail a server that it
          passed before. Change what it names, or use ``site_preflight_fix``.'
      bugfixes:
        - A VLAN that VXLAN, a voice port, a profile or anything else on a switch
          uses is no longer deleted and handed out.
        - A VLAN whose long name wraps in ``show vlan`` is no longer taken to be missing.
        - A filer that CephFS had evicted did not come back.
        - A first create that was killed could not resume if another enclave had taken
          its subnet.
        - 'A full ``BOLTED_HOME`` gave an error with no path, and left temporary files.
          Delete any older ones from the enclave''s folder: their names are a dot
          and eight random characters.'
        - A gateway with ``gateway_ipsec`` at its default, ``kernel``, no longer drops
          all that it sends into members' tunnels.
        - A login key with the mode 0644 made healthy members ``unreachable``.
        - A missing ``enclave_name``, and user data that YAML cannot build, are reported
          in one line.
        - A release of some members failed if another member was unwell.
        - A release, a create or ``node_recover`` that died just after it had handed
          a node back left that node's airlock and its Keylime records on the gateway.
          The next run now removes them.
        - A run offered the gateway a key that it had refused again and again, until
          the gateway shut that address out.
        - A save that asks for confirmation is answered. One that fails is a finding
          of the audit, and no longer fails the move.
        - A watched member was revoked for a path that is not UTF-8, for an image
          that took the name of a public one, or for a very long IMA list.
        - An EOS VLAN in a trunk group no longer counts as carried by a trunk that
          is not in the group.
        - An MLAG number that was left on a node's port channel is reported and removed.
        - An enclave that had lost a node, by a reclaim or a release that was killed,
          could cut its power after another enclave of the same project had taken
          it.
        - An endorsement certificate verifies if its intermediates are in the TPM,
          as Intel's are.
        - An honest node is no longer refused because a boot entry for a disk came
          or went, because an SMBIOS field changes at each boot, or because its board
          logs its boot attempts in another way.
        - An image of a disk with 4,096-byte sectors is refused with that cause.
        - An interrupted restore or deletion left a disk or a share that the next
          create served.
        - An old copy of the keys could delete a newer member's encrypted disk, on
          a rebuilt gateway or after an abandonment.
        - Images with Linux 6.16 or later, and with any ``sshd_config``, boot and
          answer.
        - LinuxBoot carries the firmware files for Intel's E810 and for the drivers
          ``tg3`` and ``qlcnic``.
        - Of two colleagues who rebooted members at once, one failed only after its
          member was down.
        - One disk that was stuck at the storage quota stopped all of the project's
          disks, and nothing could be deleted.
        - Redfish works with BMCs that need a licence for BIOS settings, need ``If-Match``,
          do not say where settings go, take the boot override only as a pending setting,
          or do not know the power for a while. A busy BMC is asked again.
        - The audit says whose server is on a wrong port, and notes that in the project's
          log.
        - The isolation service could lose its last commit in a power cut.
        - The roles ignored a ``site`` from ``module_defaults``, and acted on the
          default site.
        - Two firmware builds that shared a cache could spoil each other's downloads.
        - Watched members were powered off when the gateway's trunk or a switch was
          down. They are now ``stale``.
        - '``known_accounts: root, ADMIN`` was read as one account.'
        - '``node_recover`` no longer tries to put back read-only BIOS settings.'
      major_changes:
        - A node's or a gateway's port channel can span a pair of leaves that MLAG
          or vPC joins, as ``site_pairs`` lists them. Members run on, and nodes are
          created and released, while either leaf is dead.
        - Encrypted shares are btrfs, so a block that Ceph has lost is an I/O error.
          To convert an older share, release its enclave and create it again.
        - Members wait for their storage with no time limit, check ext4 filesystems
          before they mount them, and give the space of deleted files back to Ceph.
          A running member gets this, and the other changes to the early userspace,
          at its next boot, so run ``enclave_reboot`` after the upgrade.
        - The ``switch_driver`` ``nxos`` drives Cisco Nexus switches. The collection
          now depends on ``cisco.nxos``.
        - The inventory plugin ``bolted.metal.netbox`` describes a site's nodes and
          cabling from NetBox 4.
        - The role ``container`` gives one image its own secrets, certificate and
          encrypted volume, on a member of a watched enclave. A running member needs
          one ``enclave_reboot`` first.
        - The role ``guest`` runs a virtual machine on a watched member, with a TPM that
          is rooted in the member's, and its own disk and secrets. A running member
          needs one ``enclave_reboot`` first.
        - With ``site_warm_nodes``, a site keeps free nodes booted, scrubbed and unclaimed,
          and a create prefers them.
        - With two or more hosts in ``bolted_gateway_hosts``, a project needs no host,
          cable or address of its own. Its gateway is a machine that is cloned from
          the image of ``gateway_build``, is confined by its host, and starts on another
          host when that one dies. ``gateway_drain`` empties a host, and ``site_deploy``
          moves a running project into a machine.
        - '``enclave_admins`` lets a team share an enclave, whose record is then kept
          in Ceph. It needs the package ``pyrage``.'
        - '``enclave_rescue`` boots a member from a clean image, with its own disk
          on ``/mnt/member``.'
        - '``enclave_volumes`` gives members further disks.'
        - '``site_qualify`` takes one node through all that a server meets at a site,
          and writes a report with no secret or address.'
      minor_changes:
        - A ``switch_login`` can have a ``private_key`` in place of a password.
        - A create renews each lease that is half over, and shuts a member down in
          time if its lease cannot be renewed.
        - A create that gives no image or no number of nodes takes what it leaves
          out from the last one.
        - A lease can be in months or years, or end on a date.
        - A member whose SSH server is broken is shut down cleanly, by its early userspace.
        - A node can have ``boot`` set to ``http``, and its Redfish BMC is then told
          to boot by HTTP.
        - A project can have a ``last_day`` that caps its renewals, and quotas of
          nodes by label in ``max_labelled``.
        - A quote takes fewer commands of the TPM, since PCRs are read with no key
          loaded.
        - Adding or removing a person or a project does not restart the isolation
          service.
        - Deleting a disk takes time by what was written to it, and members' disks
          are deleted side by side.
        - Each node of a create goes at its own pace, and ``status.json`` has members
          as they answer. A late node gets a rival, and the loser is handed back.
          ``enclave_before_admission`` can so run more than once in a create.
        - Enrolment prints each NIC's LLDP neighbour, and refuses a node whose cable
          is not where the inventory says.
        - Firmware that stops says why on every console and to the gateway, and the
          run ends then. Time-outs grow with a node's memory. A console's log outlasts
          a restart of the isolation service.
        - Members with IPsec and no padding load ``esp4_offload``, which saves CPU
          time. Import an image again for it to have that.
        - Moving many nodes on one switch takes far fewer commands, and times out
          only when it makes no progress.
        - Names can be like ``j.smith``, ``alice@uni.example``, ``cs_101``, ``r1-n01.dc.example``,
          ``7XK2Q53`` and ``ubuntu-24.04``.
        - Networks and disks are made, and kernels are fetched, while the nodes boot.
        - The early userspace now stops a member's boot, and says why, if ``member.json``
          has a field that it does not know. Such a field might ask for a protection
          that it would not give.
        - The firmware erases a disk with the drive's own sanitize or secure format
          where it has one, and reads a sample back.
        - The inventory plugin warns of the members that it leaves out.
        - The inventory takes a BMC's address with a prefix length, Ceph's monitors
          by name or as ``ceph.conf`` has them, an MTU of up to 9214, and sizes in
          ``P``.
        - The isolation service has the route ``POST /v1/ways``, and an audit warns
          of a VLAN that has no node.
        - The isolation service works on only a few of one project's requests at once,
          so that they do not slow another's.
        - The modules ``enclave_info``, ``node_info`` and ``image_info`` are public.
          The role ``enclave`` sets ``enclave_result``, and ``node_list`` names each
          node's member.
        - The playbook ``project_retire`` says what a project has, and deletes it
          once that is confirmed.
        - The scrub runs on all cores. The firmware has changed, so build it again,
          and sign it again for Secure Boot.
        - With ``site_discover``, ``site_preflight`` proposes entries for servers
          from their Redfish BMCs.
        - '``enclave_create --check`` names each effect on running members.'
        - '``enclave_egress`` takes host names and ranges of ports, and the status
          shows where each published port is.'
        - '``enclave_list`` lists a project''s enclaves, and ``disk_delete`` deletes
          disks whose keys are lost.'
        - '``enclave_snapshot_action=new`` takes a snapshot at every run. Taking one
          under a name that exists now warns.'
        - '``enclave_unattended`` does for cron and AWX what ``enclave_timer`` does.
          ``wanted.json`` now holds only that and the name.'
        - '``enclave_users`` lets ordinary users log in to members. Members know each
          other''s host keys.'
        - '``examples/monitoring`` has Prometheus alerts and a Grafana dashboard.'
        - '``image_build`` takes ``image_build_components`` and packages from backports.
          Members load their image''s microcode and NIC firmware. Import an image
          again, under another name, to have its microcode loaded from a member''s
          first boot.'
        - '``make lab`` starts from a copy of the last lab that it deployed, and ``make
          demo`` deploys only what it shows.'
        - '``node_enrol`` boots each node at least twice, and learns the applications
          that its board runs before LinuxBoot. It learns a program from a boot option,
          a disk or the network only if ``node_enrol_applications`` names it.'
        - '``node_list`` shows each disk''s serial number, and the disks that are
          never erased.'
        - '``site_audit`` and ``enclave_status`` warn of firmware that is older than
          the collection''s, and ``enclave_status`` of members that booted an earlier
          one.'
        - '``site_ceph`` takes a ``crush_rule`` and a number of ``placement_groups``.'
        - '``site_deploy`` prints the inventory as it understood it, and with ``--check``
          the ports that it would shut.'
        - '``site_node_settings`` gives many nodes the same keys, such as a BMC''s
          login.'
        - '``status.json`` has ``time``, and ``seen`` for each member.'
      release_summary: This release is for real racks and for the days after the first.
        It adds leaf pairs, NX-OS, gateways that outlive their host, nodes that wait
        booted, teams, volumes, rescues, containers and guests, and it mends ways
        in which 0.1.0 could lose data or a revocation. It has run only against emulated
        hardware. Before you upgrade, read the breaking changes below and ``docs/formats.md``.
      security_fixes:
        - A member that was replaced from a snapshot kept the key of its encrypted
          disk.
        - A person who had left, and on an existing Ceph a project that had, kept
          a Ceph key that worked.
        - A project that took a departed one's name got its pools, shares and log.
        - A release could leave a few of the last tenant's bytes in a node's memory,
          beside one of UEFI's tables.
        - A revocation was lost if the gateway's disk was full, if the gateway was
          rebuilt before the next create, or if the enclave was abandoned. It is now
          enforced first, and kept in Ceph and in the site's log too.
        - A revoked member with no IPsec kept its egress and published ports until
          its port was shut.
        - After ``site_restore=nothing``, nodes were free with their tenants' keys
          in memory.
        - An image that was made from an XFS disk held the contents of deleted files.
        - Connections to a published port stayed open after the port or their source
          was removed.
        - If a create was killed just after it had given a member an SSH key or a
          secret, a later create that lacked it did not take it away.
        - Members refused bulletins, revocations included, after the gateway's clock
          had been put back.
        - The certificate of a watched member was renewed while nothing was known
          of it.
        - The firmware has Debian's current strongSwan, kernel, OpenSSL, glibc and
          zstd. Run ``firmware_build`` and ``site_deploy``, and then ``enclave_reboot``.
        - The next tenant of a node could read its local disks.
        - '``status.json`` stayed ``trusted`` when a run could not look at the members.'
    fragments:
      - airlocks-left-behind.yml
      - data-safety.yml
      - gateway-hosts.yml
      - handover.yml
      - racks.yml
      - real-servers.yml
      - second-day.yml
      - slips.yml
      - speed.yml
      - strict-member-json.yml
      - summary.yml
      - upgrade.yml
      - workloads.yml
    release_date: '2027-01-02'
