"""Telling whether a program that was started again asks what it asked before."""

import json
import re
from hashlib import sha256
from itertools import groupby

from skillgrid.llm.messages import Message, Request, texts_of

# What programs put around a command's output. It is new each time, and no reply rests on it.
_INCIDENTAL = re.compile(
    r"Chunk ID: \w+|Wall time:? [\d.]+|Process Group PGID: \d+"
    r"""|chunk_id[\\":]+\w+|wall_time_seconds[\\":]+[\d.e-]+"""
)


def digest_of(request: Request) -> str:
    """Return a digest of what the model is shown. A session's ids and limits are no part of it."""
    shown: list[object] = [
        request.tools,
        request.native.images if request.native else request.images,
    ]
    for are_results, run in groupby(
        request.messages, key=lambda message: message["role"] == "tool"
    ):
        texts = [_shown_of(message) for message in run]
        # Commands that run side by side end in any order.
        shown += sorted(texts) if are_results else texts
    return sha256(json.dumps(shown).encode()).hexdigest()


def _shown_of(message: Message) -> str:
    texts = [_INCIDENTAL.sub("", text) for text in texts_of(message)]
    calls = [call.get("function") for call in message.get("tool_calls") or []]
    return json.dumps([message["role"], message.get("tool_call_id"), texts, calls], sort_keys=True)
