"""The fields of a case that hold checks, and what a field's name says of those in it."""

import re
from typing import Any

from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.normalized import NormalizedCheck

_LIST_NAME = re.compile(
    r"""(?x)
    (?:(?:output|response|answer)_)?
    (?: (?P<no>(?:must|should|does|expect|expected)_not_|not_|forbidden_|forbid_|banned_|reject_)
      | (?:must|should|expect|expected|required)_ )?
    (?:(?:output|response|answer)_)?
    (?P<what>contains?_any|contains?(?:_all)?|keywords|strings|substrings|phrases|terms
      |match|matches|regex|regexes|includes?|mentions?|tools|files|script)
    """
)
# These may say what a case has or is about, not what must be in its answer.
_NO_CHECKS = (
    *("keywords", "strings", "phrases", "terms", "tools", "include", "mentions"),
    *("files", "required_files", "output_files", "script"),
)
_SAME_AS = {
    "tool_calls_contain": "required_tools",
    "tool_calls_not_contain": "forbidden_tools",
    "files_created": "expected_files",
    "files_exist": "expected_files",
    "files_not_exist": "forbidden_files",
}


def _parse(name: str) -> re.Match[str] | None:
    name = _SAME_AS.get(name, name)
    return None if name in _NO_CHECKS else _LIST_NAME.fullmatch(name)


def holds_checks(name: str) -> bool:
    return name in words.CHECKS or name in words.PROHIBITIONS or _parse(name) is not None


def holds_short_items(name: str) -> bool:
    """Say whether the field lists phrases, tools or paths, of which a table's cell has several."""
    parsed = _parse(name)
    return parsed is not None and not parsed["what"].startswith(("match", "regex"))


def checks_by_name(name: str, values: list[Any]) -> list[NormalizedCheck]:
    """Return the checks of a field such as `must_contain`. Raises ValueError."""
    parsed = _parse(name)
    assert parsed is not None
    what, negate = parsed["what"], bool(parsed["no"])
    if what.endswith("_any") and not negate:
        return [normalized.contains_any(values, case_sensitive=False)]
    if what == "tools":
        return [normalized.tool_call(value, negate=negate) for value in values]
    if what == "script":
        names = (normalized.text_of(value, "script").rpartition("/")[2] for value in values)
        times = {"min": 0, "max": 0} if negate else {}
        rules = [{"tools": ["shell"], "runs": normalized.literally(n), **times} for n in names]
        return [normalized.check("tool_calls", rules=rules)]
    if what == "files":
        our_type = "file_absent" if negate else "file_exists"
        return [normalized.check(our_type, path=normalized.text_of(v, "path")) for v in values]
    if what.startswith(("match", "regex")):
        return [normalized.matches(value, negate=negate) for value in values]
    if what.startswith(("include", "mention")):
        # These hold topics as often as they hold exact words, and the judge can grade both.
        lead = "The answer does not include" if negate else "The answer includes"
        return [normalized.judged(f"{lead}: {normalized.text_of(v, 'item')}") for v in values]
    return [normalized.contains(value, case_sensitive=False, negate=negate) for value in values]
