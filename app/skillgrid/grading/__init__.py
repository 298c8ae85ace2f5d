"""Turning an attempt into an outcome."""
