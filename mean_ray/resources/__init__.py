"""Named data and models, downloaded once."""
