"""Model calls, with their prices, limits and budget."""
