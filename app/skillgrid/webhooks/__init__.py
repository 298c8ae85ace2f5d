"""Webhooks: signed calls back when a run ends."""
