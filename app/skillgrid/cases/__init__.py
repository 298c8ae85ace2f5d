"""A case and its checks, apart from any suite, file or run."""
