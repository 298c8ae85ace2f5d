"""Whether an answer asks the user for something. Only question marks are read in any language."""

import re
from functools import lru_cache

# Code, addresses, headings, tables and quotations.
_NOT_PROSE = re.compile(
    r'(?sm)```.*?```|`[^`\n]*`|\b\w+://\S+|^[ \t]*[>#|][^\n]*|["“«][^"“”«»\n]*["”»]'
)
_SENTENCE_END = re.compile(r"(?<=[.!?؟])\s+|(?<=[。\uff1f\uff01])|\n")
_QUESTION = re.compile(r"[?\uff1f؟][\s*_)]*\Z")
_RHETORICAL = re.compile(r"(?i)\W*(?:and\ )?why\b(?!.*\byour?\b)")
_REQUEST = re.compile(
    r"""(?ix)\b(?:
        (?:tell|give|send|show)\ me | let\ me\ know
        | (?:please|kindly)\ (?:provide|share|specify|confirm|clarify|paste|upload|attach
            |(?:re)?send|choose|pick|select|describe|indicate|enter|reply)
        | I(?:'ll|'d|\ will|\ would|\ still|\ just|\ first)?\ need\ (?!to\ (?!know|confirm))
        | reply\ (?:with|\W*yes) | (?:waiting\ for|forward\ to|await)\ your | your\ call
        | (?:if|once)\ you\ (?:can\ |could\ )?(?:share|provide|send|paste|upload|confirm)
        | (?:send|share|drop|paste|upload|attach|fill|pick|choose|confirm)\b
            [^.]{0,80}\ and\ I(?:'ll|\ will|\ can)
        | (?:point|direct)\ me | say\ which | (?:need|necessary|help(?:ful)?)\ to\ know
    )"""
)
_OFFER = re.compile(
    r"""(?ix)
        \bany(?:thing)?\ (?:else|other|more|further|questions) | let\ me\ know\ (?:if|how\ it)
        | \bif\ you(?:'d|\ would)?\ (?:like|want|need|prefer)
        | \bwant\ (?:me\ to|an?|another|the|more)\b
        | \b(?:too|as\ well|further|instead)\b | \Aif\ (?:that|this|any|it)\b
        | \b(?:would|do)\ you\ (?:also\ )?(?:like|want)\ (?:me\ to|an?|any|more|help|to\ see)\b
        | \b(?:shall|should)\ I\ also | (?:does|did)\ (?:that|this)\ (?:help|answer|work|make)
        | \bneed\ (?:more|help) | \bhow\ (?:can|may)\ I\ (?:help|assist)
    """
)
_OPEN_QUESTION = re.compile(r"(?i)\W*(?:what|which|where|when|who|how\ (?:many|much|long))\b")
_DELIVERED = re.compile(
    r"""(?ix)\b(?:
        here(?:'s|\ is|\ are)\ (?!what\ I|my\ (?:plan|questions))
        | I(?:'ve|\ have)?\ (?:added|built|created|drafted|extracted|fixed|generated|implemented
            |made|saved|updated|written|wrote)
        | (?:is|are|been)\ (?:saved|created|written|done|complete)
    )\b"""
)
_HELD_BACK = re.compile(
    r"""(?ix)\b(?:
        before\ (?:I|we) | once\ (?:I\ (?:have|know)|you\ (?:confirm|share|tell|answer|provide))
        | (?:to|I|we)\ (?:proceed|go\ ahead|continue|get\ started)
        | (?:a\ few|some|a\ couple\ of|two|three|first|clarifying)\ (?:\w+\ )?(?:questions?|details)
        | I\ (?:can't|cannot|don't)\ (?:see|find|tell) | (?:can't|cannot)\b[^.]{0,80}\ yet
        | I\ (?:have\W+not|haven't|didn't)\W+(?:yet\ )?(?:add|chang|creat|modif|start|writ)\w*
        | need\ more\ (?:information|details?|context) | I\ need\ (?:one|two|a\ few)
    )\b"""
)
# A question that more than this follows is a part of the work.
_LONGEST_AFTERWORD = 400
# An answer says this early if it has the work.
_OPENING = 300


def may_ask(answer: str) -> bool:
    """Say whether the answer holds any question or request, so that a user might reply."""
    return any(map(_asks, _sentences(answer)))


def waits_for_user(answer: str) -> bool:
    """Say whether the answer stops to ask. An offer of more help, after the work, does not."""
    sentences = _sentences(answer)
    asking = [at for at, sentence in enumerate(sentences) if _asks(sentence)]
    if not asking or _DELIVERED.search(" ".join(sentences[: asking[0]])[:_OPENING]):
        return False
    if any(map(_HELD_BACK.search, sentences)):
        return True
    # What follows an offer is its options.
    offers = (at for at in range(max(0, asking[0] - 1), len(sentences)) if _is_offer(sentences[at]))
    first_offer = next(offers, len(sentences))
    asking = [at for at in asking if at < first_offer]
    return bool(asking) and sum(map(len, sentences[asking[-1] + 1 :])) <= _LONGEST_AFTERWORD


def _is_offer(sentence: str) -> bool:
    return bool(_OFFER.search(sentence)) and not _OPEN_QUESTION.match(sentence)


@lru_cache(maxsize=4)  # Each answer is read by the loop, and again by the grader.
def _sentences(answer: str) -> tuple[str, ...]:
    prose = _NOT_PROSE.sub("", answer).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return tuple(each.strip() for each in _SENTENCE_END.split(prose) if each.strip())


def _asks(sentence: str) -> bool:
    is_question = _QUESTION.search(sentence[-20:]) and not _RHETORICAL.match(sentence)
    return bool(is_question or _REQUEST.search(sentence))
