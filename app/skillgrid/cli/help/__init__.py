"""`--help`: commands and options by task, with examples."""
