"""Where the parts are put together into a running process."""
