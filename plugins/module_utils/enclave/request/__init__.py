"""What the tenant asked for: its variables, normalised and checked, and the nodes that fit them."""
