"""The recipe for the networks, and its steps."""
