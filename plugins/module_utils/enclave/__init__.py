"""A tenant's enclaves. Each package imports only those before it: request, state, member, watch, steps, commands."""
