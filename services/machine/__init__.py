"""What a gateway that is a machine runs, to take up the settings that its host gives it."""
