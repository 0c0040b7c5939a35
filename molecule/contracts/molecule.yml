---
# The suites in tests/contracts, against the real parts that the simulated site's fakes stand in for.
scenario:
  test_sequence: [verify]
