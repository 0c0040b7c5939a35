"""Allowlists and revocations."""
