"""Airlocks and the gate, which tenants and the provider both use."""
