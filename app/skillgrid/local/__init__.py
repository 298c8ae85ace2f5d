"""Skills, eval files and Git on the user's disk."""
