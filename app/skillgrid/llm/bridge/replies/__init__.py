"""A reply, in each program's format. Each module is a `Writer`."""

from skillgrid.llm.bridge.replies import anthropic, gemini, responses

__all__ = ["anthropic", "gemini", "responses"]
