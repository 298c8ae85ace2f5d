"""Generated input for the API and for every parser."""
