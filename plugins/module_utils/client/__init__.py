"""How the controller reaches a site: its isolation service, its gateway, and the agents behind that."""
