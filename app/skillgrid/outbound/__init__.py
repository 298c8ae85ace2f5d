"""Requests to addresses that users chose, kept out of the server's own network."""
