"""Running Molecule's scenarios on the lab, for `make test`, `make test-full` and `make scenarios`."""
