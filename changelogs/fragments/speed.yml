---
major_changes:
  - With ``site_warm_nodes``, a site keeps free nodes booted, scrubbed and unclaimed, and a create prefers them.
minor_changes:
  - Each node of a create goes at its own pace, and ``status.json`` has members as they answer. A late node gets a rival,
    and the loser is handed back. ``enclave_before_admission`` can so run more than once in a create.
  - Networks and disks are made, and kernels are fetched, while the nodes boot.
  - Deleting a disk takes time by what was written to it, and members' disks are deleted side by side.
  - The scrub runs on all cores. The firmware has changed, so build it again, and sign it again for Secure Boot.
  - A quote takes fewer commands of the TPM, since PCRs are read with no key loaded.
  - Members with IPsec and no padding load ``esp4_offload``, which saves CPU time. Import an image again for it to have that.
  - "``make lab`` starts from a copy of the last lab that it deployed, and ``make demo`` deploys only what it shows."
