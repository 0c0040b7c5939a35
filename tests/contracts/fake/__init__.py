"""The rigs that put a fake under a contract. Each has a twin in real/, with the same methods."""
