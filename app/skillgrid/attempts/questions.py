"""Whether an answer asks the user for something. Only question marks are read in any language."""

import re

_NOT_PROSE = re.compile(r"(?sm)```.*?```|`[^`\n]*`|\w+://\S+|^[ \t]*[>#][^\n]*")
_SENTENCE_END = re.compile(r"(?<=[.!?؟])\s+|(?<=[。\uff1f\uff01])|\n")
_QUESTION = re.compile(r"[?\uff1f؟][\s*_)]*\Z")
_REQUEST = re.compile(
    r"""(?ix)\b(?:
        (?:tell|give|send|show)\ me | let\ me\ know
        | (?:please|kindly)\ (?:provide|share|specify|confirm|clarify|paste|upload|attach|send
            |choose|pick|select|describe|indicate|enter|reply)
        | I(?:'ll|'d|\ will|\ would|\ still|\ just|\ first)?\ need\ (?!to\ (?!know|confirm))
        | reply\ (?:with|\W?yes) | waiting\ for\ your
    )"""
)
_OFFER = re.compile(
    r"""(?ix)
        \bany(?:thing)?\ (?:else|other|more|further|questions) | let\ me\ know\ (?:if|how\ it)
        | \bif\ you(?:'d|\ would)?\ (?:like|want|need|prefer) | \bwant\ (?:me\ to|an?|the|more)\b
        | \b(?:would|do)\ you\ (?:also\ )?(?:like|want)\ (?:me\ to|an?|any|more|help|to\ see)\b
        | \b(?:shall|should)\ I\ also | (?:does|did)\ (?:that|this)\ (?:help|answer|work|make)
        | \bneed\ (?:more|help) | \bhow\ (?:can|may)\ I\ (?:help|assist)
    """
)
_HELD_BACK = re.compile(
    r"""(?ix)\b(?:
        before\ (?:I|we) | once\ (?:I\ (?:have|know)|you\ (?:confirm|share|tell|answer|provide))
        | (?:to|I|we)\ (?:proceed|go\ ahead|continue|get\ started)
        | (?:a\ few|some|a\ couple\ of|two|three)\ (?:\w+\ )?(?:questions|details)
        | I\ (?:can't|cannot|don't)\ (?:see|find|tell)
    )\b"""
)
_ABOUT_THE_QUESTION = re.compile(r"(?i)\A(?:[-*•(]|\w[.)]|for example)|\b(?:I|me|you|your)\b")
# More than this before the first question is taken for the work itself.
_LONGEST_LEAD_IN = 500


def may_ask(answer: str) -> bool:
    """Say whether the answer holds any question or request, so that a user might reply."""
    return any(map(_asks, _sentences(answer)))


def waits_for_user(answer: str) -> bool:
    """Say whether the answer stops to ask. An offer of more help, after the work, does not."""
    sentences = _sentences(answer)
    asking = [at for at, sentence in enumerate(sentences) if _asks(sentence)]
    if asking and any(map(_HELD_BACK.search, sentences)):
        return True
    asking = [at for at in asking if not _OFFER.search(sentences[at])]
    if not asking or "```" in answer:
        return False
    lead_in, after = sentences[: asking[0]], sentences[asking[-1] + 1 :]
    ends_there = not after or bool(_ABOUT_THE_QUESTION.search(after[0]))
    return ends_there and sum(map(len, lead_in)) <= _LONGEST_LEAD_IN


def _sentences(answer: str) -> list[str]:
    prose = _NOT_PROSE.sub("", answer).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return [each.strip() for each in _SENTENCE_END.split(prose) if each.strip()]


def _asks(sentence: str) -> bool:
    return bool(_QUESTION.search(sentence[-20:]) or _REQUEST.search(sentence))
