"""What each of a tenant's playbooks checks and plans before its steps run."""
