"""The database, the queue, and signals between processes."""
