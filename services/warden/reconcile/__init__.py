"""Makes each part of the gateway match the stored state."""
