"""A folder that is sent to the server, and read as the command line reads one on disk."""
