"""How users' patterns and schemas are measured and run, so that none can hold up the server."""
