"""The fields that no reader knows: which of them may be checks, and so must not be passed over."""

import re
from typing import Any

from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.check_lists import holds_checks
from skillgrid.eval_formats.normalized import NormalizedCheck
from skillgrid.kit.text import clip, words_of

_NAME_OF_CHECKS = re.compile(
    r"""(?x)(?:^|[._])(?:
      (?:un)?expect\w* | assert\w* | checks? | checklist | criteri\w+ | rubrics? | graders?
    | verify | verification | validate | validations? | validators? | grading | judge | golden
    | must | should | never | not | cannot | donts | avoid | negate | absent | excludes? | blacklist
    | forbid\w* | prohibit\w* | disallow\w* | reject\w* | banned | anti | red_flags
    | contains? | matches | regex | keywords | requirements | required(?=_) | success(?=_)
    | pass_if | fail_if | (?:max|min)_(?:words|length|chars|lines|sentences|tool_calls)
    )(?:$|[._])"""
)
# These hold settings too, so it takes a list to make checks of them.
_LISTS_OF_CHECKS = re.compile(r"(?:^|[._])(?:rules|constraints|scoring)$")
_NAME_OF_CONTEXT = re.compile(
    r"(?:^|[._])(?:context|notes?|comments?|metadata|changelog|sources?|references?|docs|model)$"
    r"|^(?!expect).*_(?:type|mode|method|id)$"
)
_WORDS_IN_A_SENTENCE = 3
# A case has room for only so many checks, and one is enough to keep it from passing.
_MOST_KEPT = 20


def is_note(name: str) -> bool:
    return name.startswith("_") or name.rpartition(".")[2] in words.NOTES


def is_name_of_checks(name: str) -> bool:
    return bool(_NAME_OF_CHECKS.search(name)) and not _NAME_OF_CONTEXT.search(name)


def as_ungraded(name: str, value: Any, *, at_the_top: bool = False) -> list[NormalizedCheck]:
    """Return an ungraded check for each that the field seems to hold."""
    if is_note(name) or value in (None, "", [], {}):
        return []
    is_named_so = is_name_of_checks(name) or (
        isinstance(value, list) and bool(_LISTS_OF_CHECKS.search(name))
    )
    if at_the_top:
        # There, a sentence or a number mostly describes the file or sets up its runner.
        looks_like_checks = holds_checks(name) or (is_named_so and isinstance(value, list | dict))
        advice = "Put it into each case"
    else:
        looks_like_checks = is_named_so or _is_list_of_checks(name, value)
        advice = "Rename it, or map it to expectations or must_not"
    if not (looks_like_checks or _is_group_of_checks(name, value)):
        return []
    shown = clip(name, 60)
    cause = f"the field {shown} is not known, and looks like a check. {advice}, or map it to notes"
    return [normalized.ungraded({shown: each}, cause) for each in words.as_list(value)[:_MOST_KEPT]]


def _is_group_of_checks(name: str, group: Any) -> bool:
    inner = map(words.field_name, words.as_map(group))
    return not _NAME_OF_CONTEXT.search(name) and any(map(_is_plainly_a_check, inner))


def _is_plainly_a_check(name: str) -> bool:
    return holds_checks(name) or name in words.LABELS or name.startswith(("expect", "assert"))


def _is_list_of_checks(name: str, value: Any) -> bool:
    if not isinstance(value, list) or _NAME_OF_CONTEXT.search(name):
        return False
    alike = [each for each in value if _is_sentence(each) or "type" in words.as_map(each)]
    return 2 * len(alike) >= len(value)


def _is_sentence(value: Any) -> bool:
    return isinstance(value, str) and " " in value and len(words_of(value)) >= _WORDS_IN_A_SENTENCE
