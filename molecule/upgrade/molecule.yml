---
# A site that the last release deployed and filled, upgraded as docs/formats.md says while its members run.
scenario:
  name: upgrade
