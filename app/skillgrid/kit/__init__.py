"""Small helpers and shared words. They import nothing else of Skillgrid's."""
