---
# The public names that no argument spec holds, each with its line in docs/reference.md.
# tests/promises/test_interface.py holds each part against the code.
inventory:
  site_restore: >-
    Give this once, when the isolation service's host has lost its database. It is a file from site_backup, or 'nothing'
    to start with an empty database, which cuts every tenant off.
  site_preflight_fix: >-
    The nodes whose wrong settings site_preflight puts right over Redfish. It changes no node that a project has.
inventory group:
  bolted_switches: The switches. Each has a switch_driver.
  bolted_isolation: The one host of the isolation service.
  bolted_ceph: The hosts of Ceph. Leave this group empty if site_ceph names an existing cluster.
  bolted_gateway_hosts: The hosts that run gateways as machines. A site has none, or at least two.
  bolted_gateways: The gateways that the provider runs on hosts of their own, each for one project.
  bolted_filers: The filer hosts, if the site has any.
gateway_deploy:
  gateway_site: Which site in sites.yml to use, if that file lists several.
  gateway_firmware: The folder that firmware_build wrote. The default is firmware/ in BOLTED_HOME.
hook:
  bolted_nodes: The names of the nodes that are about to get keys.
  bolted_members: The names of the members that have just been admitted. Tasks can be delegated to them.
  bolted_revoked: The revocations that the hook has not yet handled, each like an entry of revocations in status.json.
  bolted_enclave: The enclave's name.
  bolted_folder: The enclave's folder on the controller.
inventory enclave sets:
  bolted_enclave: The name of the member's enclave.
  bolted_group: The member's group in enclave_groups, or an empty string.
  bolted_host: The member that runs it, if it is a guest.
  bolted_site: The site of the member's node.
  bolted_node: The member's node.
  bolted_address: The member's address on the enclave's subnet.
  bolted_trust: trusted, or unattested in an open enclave.
result:
  bolted_enclaves: >-
    A create, status, reboot or release passes this to Ansible's set_stats. It maps the enclave's name to the contents of
    its status.json.
  bolted_benchmark: >-
    enclave_benchmark passes this to Ansible's set_stats. It maps each enclave's name to its settings, and to the runs
    and medians of each measurement.
  enclave_result: >-
    The role enclave sets this variable. It holds the contents of status.json, or after enclave_snapshot the enclave's
    name and its snapshots, each with its time.
  enclave_list_result: enclave_list sets this variable. It holds what the module enclave_info returns.
  node_list_result: node_list sets this variable. It holds what the module node_info returns.
  image_list_result: image_list sets this variable. Its key images holds the images and offers.
environment:
  BOLTED_HOME: >-
    The folder that holds your project bundle, your enclaves' keys and your firmware build. The default is
    ~/.config/bolted.
  BOLTED_BUNDLE: A project bundle in base64, which is used in place of the one in BOLTED_HOME.
  BOLTED_ADMIN_KEY: The private key with which you open and sign a team's record. The default is ~/.ssh/id_ed25519.
  TMPDIR: The folder in which images are unpacked. The default is /var/tmp.
status.json:
  format: The version of the file's format, which is 1.
  name: The enclave's name.
  site: The enclave's own site.
  profile: The enclave's profile.
  time: When the file was written, in Unix seconds.
  members: The members that have a node.
  members[].name: The member's name.
  members[].group: The member's group in enclave_groups, or an empty string.
  members[].host: The member that runs it, if it is a guest, or null.
  members[].site: The site of the member's node.
  members[].node: The member's node.
  members[].state: The node's state, or unavailable if the enclave does not have the node any more.
  members[].trust: trusted, unattested, pending, rescue, revoked, unreachable or stale. Treat any other value as not
    trusted.
  members[].reason: Why the member is neither trusted nor unattested, or an empty string.
  members[].address: The member's address on the enclave's subnet.
  members[].rescue: Whether the member is running a rescue system.
  members[].seen: When the member was last known to be sound, in Unix seconds, or null. If it is watched, that is its
    last good quote.
  refused: The nodes that the last create turned away, or never heard from.
  refused[].site: The node's site.
  refused[].node: The node's name.
  refused[].state: The state that the node was left in.
  refused[].reason: Why the node was refused.
  parked: The names of the members that have a disk but no node.
  shares: The enclave's shares, as in enclave_shares.
  shares[].name: The share's name.
  shares[].path: Where members mount the share.
  shares[].size: The share's size.
  shares[].protocol: nfs or smb.
  volumes: The enclave's volumes, as in enclave_volumes.
  volumes[].name: The volume's name.
  volumes[].size: The volume's size.
  volumes[].member: The member that the volume is for, or null.
  volumes[].path: Where that member mounts the volume, or null.
  containers: The containers that you have named.
  containers[].name: The container's name.
  containers[].member: The member that it is for.
  containers[].image: The id of its image.
  published: The enclave's published ports.
  published[].address: The gateway's address, as your bundle gives it.
  published[].port: The port on that address.
  published[].protocol: tcp or udp.
  published[].member: The member to which the port leads.
  published[].member_port: The member's own port.
  published[].sources: The networks that may connect.
  boots: The latest boots of the enclave's nodes, including those that were refused.
  boots[].node: The node that booted.
  boots[].member: The member that the node was to run, or null if it had none yet.
  boots[].outcome: admitted, or the kind of refusal, such as failed attestation.
  boots[].times: A mapping from each stage that the node reached to when it did, in Unix seconds.
  revocations: The revocations of members that have not been given another disk yet.
  revocations[].id: An identifier of the revocation.
  revocations[].member: The member that was revoked.
  revocations[].node: The node that the member ran on.
  revocations[].address: The member's address.
  revocations[].time: When the member was revoked, in Unix seconds.
  revocations[].reason: Why the member was revoked.
  revocations[].snapshot: The name of the snapshot that holds the member's disk as it was then.
  revocations[].evidence: The path of the revocation's evidence bundle.
  revocations[].rotate: The names of the secrets that the member has held, which you should replace.
  warnings: Sentences about things that need your attention, such as a lease that is about to end.
