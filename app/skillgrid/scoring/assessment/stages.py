"""An assessment on all its targets. Each leaves the rounds as soon as its verdict is known."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillgrid.scoring.assessment.deciding import Decision, decide
from skillgrid.scoring.assessment.evidence import CaseKeys, Evidence, Look
from skillgrid.scoring.assessment.schemas import SkillVerdict
from skillgrid.scoring.grid import Observation, group

_ENDED_EARLY = Decision(SkillVerdict.UNDECIDED, ["ended_early"])


@dataclass(frozen=True)
class Round:
    look: Look
    targets: list[str]


class Stages:
    """Ask for `next_round`, make its trials and `add` them, until there is none.

    The same trials always lead to the same rounds, so work that is resumed can be replayed.
    """

    def __init__(self, keys: CaseKeys, targets: Sequence[str], margin: float) -> None:
        self.evidence = dict.fromkeys(targets, Evidence(keys))
        self._margin = margin
        self._states = {target: decide(own, margin) for target, own in self.evidence.items()}

    def next_round(self) -> Round | None:
        wanted = {t: state for t, state in self._states.items() if isinstance(state, Look)}
        if not wanted:
            return None
        # The one that has had least goes next, so that a tight budget is not spent on the first.
        look = wanted[min(wanted, key=lambda target: len(self.evidence[target].looks))]
        return Round(look, [target for target, own in wanted.items() if own == look])

    def add(self, round_: Round, trials: Sequence[Observation], *, is_whole: bool = True) -> None:
        by_target = group(trials, lambda trial: trial.target)
        for target in round_.targets:
            self.evidence[target] = own = self.evidence[target].after(
                round_.look, by_target[target]
            )
            # A part of a round would weigh the first cases more, so it decides nothing.
            self._states[target] = decide(own, self._margin) if is_whole else _ENDED_EARLY

    def decision_on(self, target: str) -> Decision:
        state = self._states[target]
        return state if isinstance(state, Decision) else _ENDED_EARLY

    @property
    def verdict(self) -> SkillVerdict:
        verdicts = (self.decision_on(target).verdict for target in self.evidence)
        return min(verdicts, key=list(SkillVerdict).index)
