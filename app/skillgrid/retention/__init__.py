"""Removing what is old, and knowing what must stay."""
