---
release_summary: >-
  This release is for real racks and for the days after the first. It adds leaf pairs, NX-OS, gateways that outlive their
  host, nodes that wait booted, teams, volumes, rescues, containers and guests, and it mends ways in which 0.1.0 could lose
  data or a revocation. It has run only against emulated hardware. Before you upgrade, read the breaking changes below and
  ``docs/formats.md``.
