"""A whole corpus as one page, with the tables behind it."""
