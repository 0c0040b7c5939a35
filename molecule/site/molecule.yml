---
# What site_deploy left on the hosts.
scenario:
  name: site
