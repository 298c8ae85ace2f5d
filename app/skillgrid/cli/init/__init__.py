"""`skillgrid init`: from a folder of skills to one that can be run."""
