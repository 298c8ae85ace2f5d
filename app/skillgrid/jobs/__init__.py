"""Jobs: paid work that is not a run. Each type has a module, to draft it and carry it out."""
