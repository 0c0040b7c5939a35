"""One suite for each fake of the simulated site. The scenario `contracts` runs the same suites on the real parts."""
