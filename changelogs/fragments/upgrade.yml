---
breaking_changes:
  - >-
    An upgraded gateway refuses a controller of release 0.1.0, which could lose data, and tells it to upgrade. Members run
    on, and ``enclave_renew`` works. Upgrade the collection on each controller, including those that run ``enclave_timer``.
