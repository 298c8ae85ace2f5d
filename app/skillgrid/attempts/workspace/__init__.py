"""A trial's own files, held in memory, and the sandbox that commands on them run in."""
