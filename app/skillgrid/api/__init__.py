"""What the routes of every noun share: problems, paging and request parsing."""
