"""The steps of admission and departure, which the role `enclave` calls one by one."""
