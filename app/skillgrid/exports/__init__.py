"""A run, written as a file."""
