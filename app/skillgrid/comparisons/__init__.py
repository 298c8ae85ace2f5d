"""Setting one run against another: the reference, what changed, and re-sampling."""
