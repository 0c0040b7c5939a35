"""The lab's hardware: cables, service hosts, servers and BMCs. Nothing here is part of the product."""
