"""From advisory to binding and back, with an audit log."""
