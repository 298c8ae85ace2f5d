"""Jobs: paid work that is not a run. Each type has a draft, and a way to reach its result."""
