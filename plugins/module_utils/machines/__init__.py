"""What runs on a gateway host. It imports nothing else of Bolted's."""
