---
major_changes:
  - The role ``container`` gives one image its own secrets, certificate and encrypted volume, on a member of a watched enclave.
    A running member needs one ``enclave_reboot`` first.
