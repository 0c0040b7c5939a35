"""The rigs that put a real part under a contract. They run only in the sandbox that sandbox.py makes."""
