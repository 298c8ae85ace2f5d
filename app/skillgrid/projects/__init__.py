"""Projects: the space that every row belongs to."""
