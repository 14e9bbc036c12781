"""Verbs, progress and messages. Heavy imports wait until a verb needs them."""
