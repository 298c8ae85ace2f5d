"""The `skillgrid` command, a client of the API."""
