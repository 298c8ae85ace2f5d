"""A program's request, in each format.

Only fields that are known to be priced, and to do nothing at the provider but call the model, are
kept. Any other field is dropped, and any other kind of tool or block is refused.
"""

from skillgrid.llm.bridge.requests import anthropic, gemini, responses

__all__ = ["anthropic", "gemini", "responses"]
