---
major_changes:
  - The role ``container`` gives one image its own secrets, certificate and encrypted volume, on a member of a watched enclave.
    A running member needs one ``enclave_reboot`` first.
  - The role ``guest`` runs a virtual machine on such a member, with a TPM that is rooted in the member's, and its own disk and
    secrets. A running member needs one ``enclave_reboot`` for this too.
