"""Where each skill stands, and what to do next."""
