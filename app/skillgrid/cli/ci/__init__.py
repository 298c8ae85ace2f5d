"""`skillgrid ci`: running what a change in a repository touches."""
