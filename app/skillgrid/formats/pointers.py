"""The words that only send a reader to a file, and so can go when the file does."""

import re
from collections.abc import Collection, Iterator

from skillgrid.formats.markdown_parser import find_paragraphs

Span = tuple[int, int]

_LIST_MARKER = re.compile(r" *(?:[-*+] +)?")
_NOT_SPACE = re.compile(r"\S")
_SENTENCE = re.compile(r"(?s)\S.*?(?:[.!?](?=\s+[^a-z\s])|\Z)")
# These say what a file is about. With a comma or a second clause, there may be a rule in them.
_TOPIC = r"[\w\s/'-]{1,80}"
_VERB = r"(?:see|read|consult|refer\s+to)(?:\s+also)?"


def pointers_to(paths: Collection[str], text: str, start: int) -> Iterator[Span]:
    """Yield each sentence, aside and list item that says no more than where to look."""
    if not paths:
        return
    path = rf"(?:\./)?(?:{'|'.join(map(re.escape, paths))})"
    file = rf"(?:\[[^\]\n]{{0,100}}\]\({path}(?:#[\w-]*)?\)|`{path}`|{path})"
    sentence = re.compile(rf"(?i)(?:for\s{_TOPIC},\s+)?{_VERB}\s+{file}(?:\s+for\s{_TOPIC})?\.?")
    item = re.compile(rf"(?:\*\*)?{file}(?:\*\*)?(?:\s*[-\u2013\u2014:]\s{_TOPIC})?\.?")
    aside = re.compile(rf"(?i) \((?:{_VERB}\s+)?{file}\)")
    for first, last in find_paragraphs(text, start):
        marker = _LIST_MARKER.match(text, first)
        opening, end = marker.end() if marker else first, end_of_words(text, last)
        sentences = list(_SENTENCE.finditer(text, opening, end))
        spans = [each.span() for each in sentences if sentence.fullmatch(each[0])]
        if len(spans) == len(sentences) or item.fullmatch(text, opening, end):
            stands_apart = text.endswith("\n\n", 0, first) and text.startswith("\n", last)
            yield first, last + stands_apart
            continue
        yield from (_with_one_gap(text, span, opening) for span in spans)
        yield from (each.span() for each in aside.finditer(text, opening, end))


def _with_one_gap(text: str, span: Span, opening: int) -> Span:
    """Return the span with the space before it, or if it opens its paragraph, the space after."""
    start, end = span
    if start > opening:
        return end_of_words(text, start), end
    following = _NOT_SPACE.search(text, end)
    return start, following.start() if following else len(text)


def end_of_words(text: str, end: int) -> int:
    """Return the length of `text[:end].rstrip()`, without copying all that comes before."""
    while end and text[end - 1].isspace():
        end -= 1
    return end
