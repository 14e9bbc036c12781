"""A fast student from an accurate teacher and text that needs no labels."""
