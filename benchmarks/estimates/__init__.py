"""How far estimates lie from the bills of a simulated provider."""
