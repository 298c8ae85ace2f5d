"""The pages at /ui. They are static files, and use only the public API."""
