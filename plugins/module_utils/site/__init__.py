"""What the provider's controller prepares for a site."""
