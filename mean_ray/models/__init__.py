"""The networks. Needs only torch."""
