"""The warm server: a process that stays loaded between commands, so that the next starts at once.

It serves one command at a time, and opens the database and a port only for that command.
"""
