"""Finding people and organisations, and what is known about them."""
