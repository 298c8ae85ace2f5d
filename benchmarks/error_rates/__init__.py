"""Both error rates of every verdict, from the shipped scoring code and a known truth."""
