"""Explanations and reports as people see them."""
