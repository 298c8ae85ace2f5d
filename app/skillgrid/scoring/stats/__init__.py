"""Statistics that know nothing of skills."""
