"""What works on this server, and how to mend what does not."""
