"""Reading switches, and bringing them to what the isolation service wants."""
