"""The names that may have been meant by a mistyped name of a model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

_MOST = 3
_LEAST_LIKENESS = 0.75


def nearest_names(name: str, known: Iterable[str]) -> list[str]:
    """Return the known names that are most like this one, the likeliest first."""
    others = sorted(set(known) - {name})
    remote_name = _without_prefix(name)
    # A shared prefix would make any two of a provider's models look alike.
    by_remote_name = defaultdict(list)
    for each in others:
        by_remote_name[_without_prefix(each)].append(each)
    close = get_close_matches(remote_name, by_remote_name, _MOST, _LEAST_LIKENESS)
    if remote_name in close:
        close = [remote_name]
    candidates = [each for remote in close for each in by_remote_name[remote]]
    return get_close_matches(name, candidates, _MOST, cutoff=0)


def did_you_mean(names: Sequence[str]) -> str:
    """Return a sentence to put after another, or nothing if there are no names."""
    return f" Did you mean {' or '.join(names)}?" if names else ""


def _without_prefix(name: str) -> str:
    return name.split("/", 1)[-1].casefold()
