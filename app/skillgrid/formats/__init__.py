"""Skills as files: reading, linting and editing them."""
