"""Switch drivers. roles/switch/README.md has the contract that they share."""
