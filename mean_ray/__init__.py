"""Tells whether a news article is hyperpartisan, and through whom that shows."""

__version__ = "0.1.0"
