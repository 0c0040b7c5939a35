"""OpenStack's Ironic, from Debian's packages, which the benchmark compares a create with."""
