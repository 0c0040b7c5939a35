---
# The provider's and the tenant's main jobs on Ansible's newest release.
scenario:
  name: newest
