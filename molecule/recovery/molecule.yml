---
# Interrupted runs and restarted services, on light nodes.
scenario:
  name: recovery
