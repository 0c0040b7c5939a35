---
breaking_changes:
  - >-
    Each entry of ``enclave_publish`` needs ``sources``. To keep a port open to everybody, add ``sources: 0.0.0.0/0``.
  - >-
    A create refuses a longer ``enclave_watch_grace`` or ``enclave_watch_interval``, a wider ``enclave_policy``, and a
    webhook or a hook that is left out. Put the value back, or name the variable in ``enclave_weaken`` for that run.
  - >-
    ``node_accept`` records the changed values of an accepted node only with ``node_accept_digest``. Run it with
    ``node_accept_preview=true`` first, which prints that digest.
  - >-
    A create refuses a protection without its prefix, such as ``profile: sealed``. Add ``enclave_`` to its name, or if the
    variable is your own, set the ``enclave_`` one too.
  - >-
    A protection, ``enclave_placement``, ``enclave_select``, or a key of a node or a project is refused if it has no
    value. Give it one, or leave it out.
  - A length of time in ``M``, and a lease in ``m``, is refused as ambiguous. Write ``minutes`` or ``months``.
  - "``gpu`` in ``enclave_select`` must be a PCI id, ``nvidia``, ``amd`` or ``intel``. Take the id from ``node_list``."
  - >-
    ``site_deploy`` refuses a switch that has ``switch_login`` and no ``switch_driver``, and a switch or a gateway that
    shares its address with another. Correct the inventory.
minor_changes:
  - "``site_deploy`` prints the inventory as it understood it, and with ``--check`` the ports that it would shut."
  - "``enclave_create --check`` names each effect on running members."
  - A lease can be in months or years, or end on a date.
  - >-
    The inventory takes a BMC's address with a prefix length, Ceph's monitors by name or as ``ceph.conf`` has them, an MTU
    of up to 9214, and sizes in ``P``.
security_fixes:
  - Connections to a published port stayed open after the port or their source was removed.
bugfixes:
  - The roles ignored a ``site`` from ``module_defaults``, and acted on the default site.
  - "``known_accounts: root, ADMIN`` was read as one account."
  - A missing ``enclave_name``, and user data that YAML cannot build, are reported in one line.
  - Two firmware builds that shared a cache could spoil each other's downloads.
