"""Scripted tests of the lifecycle, on the simulated site. Molecule keeps a case of each behaviour on real parts."""
