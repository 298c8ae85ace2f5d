"""What the models were shown of the description, and what a result then says of its wording."""

from collections import Counter
from collections.abc import Iterable, Iterator

from skillgrid.kit.terms import ListedAs
from skillgrid.kit.text import listed
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.report_schema import Caveat

MOST_TARGETS_NAMED = 3
# The code, what happened, and what follows from it.
_CAVEATS = {
    ListedAs.ABSENT: (
        "not_listed",
        "the skill was not listed",
        "A model cannot choose it there, whatever its description says.",
    ),
    ListedAs.NAME_ONLY: (
        "name_only",
        "only the skill's name was shown",
        "Whether it fired there says nothing of its description.",
    ),
    ListedAs.CUT: (
        "description_cut",
        "the description was cut",
        "The rest of it played no part there.",
    ),
}


def listings(trials: Iterable[Observation]) -> dict[str, dict[ListedAs, int]]:
    known = group((trial for trial in trials if trial.listed_as), lambda trial: trial.target)
    return {
        target: Counter(trial.listed_as for trial in own if trial.listed_as)
        for target, own in known.items()
    }


def listing_caveats(trials: Iterable[Observation]) -> Iterator[Caveat]:
    by_target = listings(trials)
    for listing, (code, what, meaning) in _CAVEATS.items():
        if targets := [target for target, own in by_target.items() if listing in own]:
            some = any(len(by_target[target]) > 1 for target in targets)
            where = f"{'in some trials ' if some else ''}on {listed(targets, MOST_TARGETS_NAMED)}"
            brief = f"{what} {where}"
            yield Caveat(code=code, brief=brief, detail=f"{brief[0].upper()}{brief[1:]}. {meaning}")
