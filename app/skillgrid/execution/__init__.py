"""A plan becomes rows: trials, the report and the diagnosis."""
