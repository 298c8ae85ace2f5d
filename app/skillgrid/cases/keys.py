"""Keeping a case's key, and with it its history, when its file is imported again."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from skillgrid.cases.case import Case, key_for, unused_key
from skillgrid.kit.text import words_of

_SAME_CASE = 0.75
# Past this many pairs it is another file, not an edit of this one.
_MOST_PAIRS = 10_000


def carry_over(existing: Sequence[Case], incoming: Sequence[Case]) -> list[Case]:
    """The incoming cases, each under the key of the existing one that it plainly is."""
    by_key = {case.key: case for case in existing}
    keys = {
        at: case.key for at, case in enumerate(incoming) if case.key in by_key or _has_own_key(case)
    }
    free = [case for case in existing if case.key not in set(keys.values())]
    unplaced = [at for at in range(len(incoming)) if at not in keys]
    for at, key in _pairs(unplaced, incoming, free):
        if at not in keys and key not in keys.values():
            keys[at] = key
    carried = []
    for at, case in enumerate(incoming):
        key = keys.get(at) or keys.setdefault(at, unused_key(case.key, keys.values()))
        carried.append(_with_files_of(case, by_key.get(key)).model_copy(update={"key": key}))
    return carried


def merge_file(
    existing: Sequence[Case], file_keys: Sequence[str], incoming: Sequence[Case]
) -> tuple[list[Case], list[Case]]:
    """The file's cases under their keys, and the existing ones that were added by hand."""
    taken = carry_over(existing, incoming)
    of_file = {*file_keys, *(case.key for case in taken)}
    return taken, [case for case in existing if case.key not in of_file]


def _has_own_key(case: Case) -> bool:
    return not case.key.startswith(key_for(case.prompt))


def _pairs(
    unplaced: Sequence[int], incoming: Sequence[Case], free: Sequence[Case]
) -> list[tuple[int, str]]:
    """The likeliest first."""
    by_prompt = {case.prompt: case.key for case in free}
    same = [
        (at, by_prompt[incoming[at].prompt]) for at in unplaced if incoming[at].prompt in by_prompt
    ]
    if len(unplaced) * len(free) > _MOST_PAIRS:
        return same
    scored = [(_likeness(incoming[at], case), at, case.key) for at in unplaced for case in free]
    return same + [
        (at, key) for score, at, key in sorted(scored, reverse=True) if score >= _SAME_CASE
    ]


def _likeness(one: Case, other: Case) -> float:
    matcher = SequenceMatcher(
        None, words_of(one.prompt[:1500]), words_of(other.prompt[:1500]), False
    )
    return matcher.ratio() if matcher.quick_ratio() >= _SAME_CASE else 0


def _with_files_of(case: Case, earlier: Case | None) -> Case:
    """An exported file names its fixtures without holding them."""
    known = (
        {p: earlier.files[p] for p in case.missing_files if p in earlier.files} if earlier else {}
    )
    missing = [path for path in case.missing_files if path not in known]
    return case.model_copy(update={"files": case.files | known, "missing_files": missing})
