"""A provider's reply, read from its own body.

LiteLLM's reading will not do: it turns an unknown finish reason into "stop", fills in zeros for
missing usage, and loses the order of signed blocks.
"""

from typing import Any

from skillgrid.llm.readers import anthropic, bedrock, chat, gemini, responses
from skillgrid.llm.readers.reading import Reading

# By shape and not by provider, since Bedrock, Vertex and gateways each speak several formats.
_READERS = (
    (("choices",), chat.read),
    (("candidates", "promptFeedback", "usageMetadata"), gemini.read),
    (("stopReason", "metrics"), bedrock.read),
    (("output", "incomplete_details"), responses.read),
    (("content", "stop_reason"), anthropic.read),
    (("done",), chat.read_ollama),
    (("finish_reason",), chat.read_cohere),
    (("usage",), chat.read),
)


def read_body(body: Any) -> Reading | None:
    """Read a 2xx reply's JSON, however damaged. Return None if it is in no known format."""
    if isinstance(body, dict):
        for keys, read in _READERS:
            if any(key in body for key in keys):
                return read(body)
    return None
