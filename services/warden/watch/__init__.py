"""Follows watched members through Keylime's verifier, and cuts off those that fail."""
