"""Graduation: cases go from advisory to binding and back, with an audit log."""
