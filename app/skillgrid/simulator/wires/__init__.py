"""The wire formats: how each carries a call, a reply and an error."""
