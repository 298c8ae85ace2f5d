"""The commands: their flags, and the requests that they make."""
