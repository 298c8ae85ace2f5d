"""What runs a `code` check inside the sandbox. Nothing here imports Skillgrid."""
