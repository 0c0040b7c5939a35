---
# The lifecycle on IOS and EOS simulators, with their faults. It puts back the switches that it found.
scenario:
  test_sequence: [verify]
