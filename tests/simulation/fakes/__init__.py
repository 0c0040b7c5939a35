"""In-memory stand-ins for what lies outside Bolted. tests/contracts holds each to the real thing."""
