"""Undoing what forcing a skill does to a prompt, so that arms differ only in the skill.

Once one `@` names a file, Gemini CLI puts a space before every other: in an email address, a
package's version, or a decorator at the start of a line.
"""

from dataclasses import replace

from skillgrid.kit.text import map_strings
from skillgrid.llm.messages import Request, texts_of


def with_words_as_typed(request: Request, words: str) -> Request:
    """Return the request with the user's words, where the program has only changed their spaces."""
    texts = (text for each in request.messages if each["role"] == "user" for text in texts_of(each))
    typed = "".join(words.split())
    sent = next((text for text in texts if "".join(text.split()) == typed), words)
    if sent.strip() == words.strip():
        return request
    assert request.native is not None

    def as_typed(text: str) -> str:
        return words if text == sent else text

    native = replace(request.native, body=map_strings(request.native.body, as_typed))
    return replace(request, messages=map_strings(request.messages, as_typed), native=native)
