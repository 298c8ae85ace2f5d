"""The HTTP API: its routes, and the problems, paging and request parsing that they share."""
