"""Help with writing a skill."""
