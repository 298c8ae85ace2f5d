"""Skills and their immutable versions."""
