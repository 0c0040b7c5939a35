"""An enclave's record, its stored form, its lock, and what a later run may change."""
