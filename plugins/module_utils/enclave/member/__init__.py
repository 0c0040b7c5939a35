"""One member's SSH access, disks, mounts and evidence."""
