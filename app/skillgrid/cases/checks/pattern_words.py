"""A regular expression in words, where it only spells out texts to look for."""

import re

from skillgrid.kit.text import clip

_FLAGS = re.compile(r"\(\?([ims]+)\)")
_LITERAL = r"(?:[^\\.^$*+?()\[\]{}|]|\\[^\w])+"
_CHOICES = rf"{_LITERAL}(?:\|{_LITERAL})*"
_BARE = re.compile(_CHOICES)
# Outside a group, an anchor would hold for only the first choice or the last.
_ANCHORED = re.compile(
    rf"(?P<start>\^|\\A|\\b)?(?:\((?:\?:)?(?P<group>{_CHOICES})\)|(?P<one>{_LITERAL}))"
    r"(?P<end>\$|\\Z|\\b)?"
)
# Within quotation marks, where it may have been cut short.
_QUOTED_PATTERN = re.compile("the pattern /[^”]*[/…]")
_LONGEST_READ = 2000
_LONGEST_TEXT = 200
# By whether it is tied to the start and to the end: the verb, and its negation.
_VERBS = {
    (False, False): ("contains", "does not contain"),
    (True, False): ("starts with", "does not start with"),
    (False, True): ("ends with", "does not end with"),
    (True, True): ("is", "is not"),
}


def pattern_in_words(pattern: str, *, negate: bool = False) -> str:
    """Return what a text does if the pattern matches it: 'starts with “Dear”, in any case'."""
    if len(pattern) <= _LONGEST_READ and (words := _plain_words(pattern, negate)):
        return words
    verb = "does not match" if negate else "matches"
    return f"{verb} the pattern /{clip(pattern, _LONGEST_TEXT)}/"


def without_patterns(verdict: str) -> str:
    """Leave the patterns out of a verdict that quotes checks. Lists of checks still have them."""
    return _QUOTED_PATTERN.sub("a pattern", verdict)


def _plain_words(pattern: str, negate: bool) -> str | None:
    flagged = _FLAGS.match(pattern)
    flags, body = (flagged[1], pattern[flagged.end() :]) if flagged else ("", pattern)
    if _BARE.fullmatch(body):
        start, choices, end = None, body, None
    elif found := _ANCHORED.fullmatch(body):
        start, choices, end = found["start"], found["group"] or found["one"], found["end"]
    else:
        return None
    texts = " or ".join(_quoted(choice) for choice in re.findall(_LITERAL, choices))
    if start == end == r"\b":
        start, end, texts = None, None, f"the word {texts}"
    elif r"\b" in (start, end) or ("m" in flags and (start or end)):
        return None
    verb, negation = _VERBS[bool(start), bool(end)]
    words = f"{negation if negate else verb} {texts}"
    return f"{words}, in any case" if "i" in flags else words


def _quoted(literal: str) -> str:
    text = re.sub(r"(?s)\\(.)", r"\1", literal)
    return f"“{clip(text, _LONGEST_TEXT)}”"
