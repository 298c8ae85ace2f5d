"""Cases and their checks."""
