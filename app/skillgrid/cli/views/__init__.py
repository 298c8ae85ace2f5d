"""Replies, drawn for people."""
