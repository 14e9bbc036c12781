"""The networks. Needs only torch and numpy."""
