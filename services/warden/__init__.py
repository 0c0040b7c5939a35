"""The warden: it alone applies a gateway's stored state, and answers the project's controllers."""
