"""Undoing what forcing a skill does to a prompt, so that arms differ only in the skill.

Once one `@` names a file, Gemini CLI puts a space before every other: in an email address, a
package's version, or a decorator at the start of a line.
"""

from dataclasses import replace
from typing import Any

from skillgrid.llm.messages import Request, texts_of


def with_words_as_typed(request: Request, words: str) -> Request:
    """Return the request with the user's words, where the program has only changed their spaces."""
    texts = (text for each in request.messages if each["role"] == "user" for text in texts_of(each))
    typed = "".join(words.split())
    sent = next((text for text in texts if "".join(text.split()) == typed), words)
    if sent.strip() == words.strip():
        return request
    assert request.native is not None
    native = replace(request.native, body=_replaced(request.native.body, sent, words))
    return replace(request, messages=_replaced(request.messages, sent, words), native=native)


def _replaced(value: Any, old: str, new: str) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(each, old, new) for key, each in value.items()}
    if isinstance(value, list):
        return [_replaced(each, old, new) for each in value]
    return new if value == old else value
