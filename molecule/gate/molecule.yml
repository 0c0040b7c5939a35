---
# Trust rules 1 to 9 and bad input, on light nodes.
scenario:
  name: gate
