---
# A provider's first day: a board with ways of its own is qualified, early failures are told, and a newer kernel boots.
scenario:
  name: servers
