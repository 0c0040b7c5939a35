"""How scenarios drive the lab and look into it. They run in the controller's network namespace."""
