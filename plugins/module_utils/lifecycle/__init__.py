"""What the controller does with nodes, from the airlock to release."""
