"""Keeping a case's key, and with it its history, when its file is imported again."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from skillgrid.cases.case import Case, key_for, unused_key
from skillgrid.kit.text import words_of

_SAME_CASE = 0.75
# Past this many pairs it is another file, not an edit of this one.
_MOST_PAIRS = 10_000


def carry_over(existing: Sequence[Case], incoming: Sequence[Case]) -> list[Case]:
    """Return the incoming cases, each under the key of the existing one that it plainly is."""
    by_key = {case.key: case for case in existing}
    key_at = {
        position: case.key
        for position, case in enumerate(incoming)
        if case.key in by_key or _has_own_key(case)
    }
    claimed = set(key_at.values())
    unclaimed = [case for case in existing if case.key not in claimed]
    unplaced = {position: case for position, case in enumerate(incoming) if position not in key_at}
    for position, key in _likely_pairs(unplaced, unclaimed):
        if position not in key_at and key not in claimed:
            key_at[position] = key
            claimed.add(key)

    carried = []
    for position, case in enumerate(incoming):
        key = key_at.get(position) or unused_key(case.key, claimed)
        claimed.add(key)
        carried.append(_with_files_of(case, by_key.get(key)).model_copy(update={"key": key}))
    return carried


def merge_file(
    existing: Sequence[Case], file_keys: Sequence[str], incoming: Sequence[Case]
) -> tuple[list[Case], list[Case]]:
    """Return the file's cases under their keys, and the existing ones that were added by hand."""
    from_file = carry_over(existing, incoming)
    of_file = {*file_keys, *(case.key for case in from_file)}
    return from_file, [case for case in existing if case.key not in of_file]


def _has_own_key(case: Case) -> bool:
    return not case.key.startswith(key_for(case.prompt))


def _likely_pairs(unplaced: Mapping[int, Case], unclaimed: Sequence[Case]) -> list[tuple[int, str]]:
    """Return each incoming case's position with the keys that it may have had, likeliest first."""
    key_by_prompt = {case.prompt: case.key for case in unclaimed}
    identical = [
        (position, key_by_prompt[case.prompt])
        for position, case in unplaced.items()
        if case.prompt in key_by_prompt
    ]
    if len(unplaced) * len(unclaimed) > _MOST_PAIRS:
        return identical
    scored = [
        (_likeness(case, earlier), position, earlier.key)
        for position, case in unplaced.items()
        for earlier in unclaimed
    ]
    scored.sort(reverse=True)
    return identical + [(position, key) for score, position, key in scored if score >= _SAME_CASE]


def _likeness(one: Case, other: Case) -> float:
    matcher = SequenceMatcher(
        a=words_of(one.prompt[:1500]), b=words_of(other.prompt[:1500]), autojunk=False
    )
    return matcher.ratio() if matcher.quick_ratio() >= _SAME_CASE else 0


def _with_files_of(case: Case, earlier: Case | None) -> Case:
    """Fill in the case's missing files from its earlier self, as an export only names them."""
    if earlier is None:
        return case
    known = {path: earlier.files[path] for path in case.missing_files if path in earlier.files}
    missing = [path for path in case.missing_files if path not in known]
    return case.model_copy(update={"files": case.files | known, "missing_files": missing})
