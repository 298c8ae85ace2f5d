"""Collisions: which skills took whose requests, and more often than chance could explain.

Models stray now and then, and among a thousand trials some will. So a pair is a collision only if a
model that strayed in one trial of ten, at random, would rarely give it so many. Pairs that the
first trials leave in doubt get a second look, and a third if that leaves them suspect. Those are
judged by their fresh trials alone.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from skillgrid.kit.terms import ListedAs
from skillgrid.scoring.collision_schemas import (
    CatalogSkill,
    RequestSource,
    SecondLook,
    SkillPair,
    SkillRouting,
    TakenRequest,
    TargetRouting,
)
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.routing import shows_routing
from skillgrid.scoring.scores import figure
from skillgrid.scoring.stats.effects import ALPHA
from skillgrid.scoring.stats.numerics import chance_of_at_least

STRAY_RATE = 0.1
SECOND_LOOK_REPEATS = 10
# With the second, enough to tell a tie between two skills from a stray, among hundreds of pairs.
THIRD_LOOK_REPEATS = 20
# The looks share the chance of any false collision in the whole report.
_ALPHA_OF_FIRST_LOOK = ALPHA / 2
_ALPHA_OF_A_LATER_LOOK = ALPHA / 4
_SUSPECT_UNDER = 0.1
_LEAST_SHOWN_FIRST = (ListedAs.ABSENT, ListedAs.NAME_ONLY, ListedAs.CUT, ListedAs.WHOLE)

Cell = tuple[str, str]
"""A request's key, and a target."""


def most_second_look_trials(first_trials: int, targets: int = 1) -> int:
    """Return as many again, or in a small catalog enough for some requests."""
    return max(first_trials, 20 * SECOND_LOOK_REPEATS * targets)


@dataclass(frozen=True)
class _Taking:
    """One skill's taking of another's requests, in the first trials."""

    target: str
    expected: CatalogSkill
    taker: str
    graded: Sequence[Observation]
    """The trials of all the expected skill's requests."""

    @cached_property
    def taken(self) -> list[Observation]:
        return [trial for trial in self.graded if trial.taken_by == self.taker]

    @cached_property
    def cells(self) -> list[Cell]:
        return list(dict.fromkeys((trial.case.key, self.target) for trial in self.taken))

    @property
    def p_value(self) -> float:
        return _chance_of(len(self.taken), len(self.graded))


@dataclass(frozen=True)
class CatalogTrials:
    """The finished trials of one catalog."""

    skills: Sequence[CatalogSkill]
    targets: Sequence[str]
    repeats: int
    """Later repeats are the second look and the third."""
    trials: Sequence[Observation]

    def cells_in_doubt(self, most: int) -> set[Cell]:
        """Return the cells for a second look. If not all fit, the likeliest pairs' come first."""
        return _cells_of(sorted(self._in_doubt, key=lambda taking: taking.p_value), most)

    def cells_still_suspect(self, most: int) -> set[Cell]:
        """Return the cells for a third look, likewise."""
        suspects = filter(self._is_suspect, self._in_doubt)
        return _cells_of(sorted(suspects, key=self._second_look_p_value), most)

    def pairs(self) -> list[SkillPair]:
        """Return every pair in which one skill took another's request, worst first."""
        pairs = map(self._pair, self._takings)
        return sorted(pairs, key=lambda pair: (-(pair.share.value or 0), -pair.trials))

    def routing(self, target: str) -> TargetRouting:
        first = [t for t in self.trials if t.target == target and t.repeat <= self.repeats]
        graded = [trial for trial in first if shows_routing(trial)]
        asked = [skill for skill in self.skills if skill.request_keys]
        return TargetRouting(
            target=target,
            routed_rightly=figure(graded, lambda t: t.taken_by in self._claimants[t.case.key]),
            ungraded=len(self._claimants) * self.repeats - len(graded),
            faults=Counter(t.fault for t in first if t.fault and not shows_routing(t)),
            never_win=[skill.slug for skill in asked if self._never_wins(skill, target)],
            skills=[self._skill_routing(skill, target) for skill in asked],
        )

    @cached_property
    def _claimants(self) -> dict[str, set[str]]:
        """The names of the skills that claim each request."""
        claimants = defaultdict(set)
        for skill in self.skills:
            for key in skill.request_keys:
                claimants[key].add(skill.name)
        return dict(claimants)

    @cached_property
    def _graded(self) -> defaultdict[Cell, list[Observation]]:
        return group(filter(shows_routing, self.trials), lambda t: (t.case.key, t.target))

    def _trials_of(self, skill: CatalogSkill, target: str) -> list[Observation]:
        return [trial for key in skill.request_keys for trial in self._graded[key, target]]

    def _first_trials_of(self, skill: CatalogSkill, target: str) -> list[Observation]:
        return [trial for trial in self._trials_of(skill, target) if trial.repeat <= self.repeats]

    @cached_property
    def _takings(self) -> list[_Taking]:
        takings = []
        for target in self.targets:
            for skill in self.skills:
                graded = self._first_trials_of(skill, target)
                takers = dict.fromkeys(trial.taken_by for trial in graded)
                takings += [
                    _Taking(target, skill, taker, graded)
                    for taker in takers
                    if taker and taker != skill.name
                ]
        return takings

    @cached_property
    def _in_doubt(self) -> list[_Taking]:
        return [taking for taking in self._takings if not self._is_plain(taking)]

    def _is_plain(self, taking: _Taking) -> bool:
        """Say whether the first trials are enough."""
        # A model that gives a request to a skill which claims it has not strayed.
        if any(taking.taker in self._claimants[key] for key, _ in taking.cells):
            return True
        # Any skill, on any target, could have been the one to lose.
        return taking.p_value <= _ALPHA_OF_FIRST_LOOK / (len(self.skills) * len(self.targets))

    def _fresh(self, taking: _Taking, repeats: int) -> SecondLook:
        """Count its requests' trials in so many repeats after the first look's."""
        fresh = [
            trial
            for cell in taking.cells
            for trial in self._graded[cell]
            if self.repeats < trial.repeat <= self.repeats + repeats
        ]
        return SecondLook(trials=sum(t.taken_by == taking.taker for t in fresh), graded=len(fresh))

    def _second_look_p_value(self, taking: _Taking) -> float:
        look = self._fresh(taking, SECOND_LOOK_REPEATS)
        return _chance_of(look.trials, look.graded)

    @property
    def _later_alpha(self) -> float:
        return _ALPHA_OF_A_LATER_LOOK / len(self._in_doubt)

    def _is_suspect(self, taking: _Taking) -> bool:
        return self._later_alpha < self._second_look_p_value(taking) < _SUSPECT_UNDER

    def _verdict(
        self, taking: _Taking
    ) -> tuple[Literal["collision", "stray", "undecided"], SecondLook | None]:
        """Return it, with the fresh trials that it rests on."""
        if self._is_plain(taking):
            return "collision", None
        repeats = SECOND_LOOK_REPEATS + (THIRD_LOOK_REPEATS if self._is_suspect(taking) else 0)
        look = self._fresh(taking, repeats)
        if not look.graded:
            return "undecided", None
        if _chance_of(look.trials, look.graded) <= self._later_alpha:
            return "collision", look
        # A trial that was lost to a fault or to the cap is no sign that the pair is harmless.
        planned = len(taking.cells) * repeats
        at_worst = look.trials + planned - look.graded
        return "undecided" if _chance_of(at_worst, planned) <= self._later_alpha else "stray", look

    def _pair(self, taking: _Taking) -> SkillPair:
        expected = taking.expected
        verdict, look = self._verdict(taking)
        taker = next((skill for skill in self.skills if skill.name == taking.taker), None)
        graded = Counter(trial.case.key for trial in taking.graded)
        requests = [
            TakenRequest(
                key=key,
                prompt=own[0].case.prompt,
                trials=len(own),
                graded=graded[key],
                trial_id=own[0].trial_id,
                model_labelled=expected.source is RequestSource.GENERATED
                or "generated" in own[0].case.tags,
                claimed_by_both=taking.taker in self._claimants[key],
            )
            for key, own in group(taking.taken, lambda trial: trial.case.key).items()
        ]
        return SkillPair(
            target=taking.target,
            expected=expected.slug,
            taken_by=taker.slug if taker else taking.taker,
            built_in=taker is None,
            trials=len(taking.taken),
            share=figure(taking.graded, lambda trial: trial.taken_by == taking.taker),
            second_look=look,
            verdict=verdict,
            listed_as=_least_shown(expected, taking.graded),
            requests=sorted(requests, key=lambda request: -request.trials),
        )

    def _never_wins(self, skill: CatalogSkill, target: str) -> bool:
        trials = self._trials_of(skill, target)
        return bool(trials) and all(trial.taken_by != skill.name for trial in trials)

    def _skill_routing(self, skill: CatalogSkill, target: str) -> SkillRouting:
        graded = self._first_trials_of(skill, target)
        return SkillRouting(
            skill=skill.slug,
            won=figure(graded, lambda trial: trial.taken_by == skill.name),
            taken_by_others=sum(trial.taken_by not in (None, skill.name) for trial in graded),
            untaken=sum(trial.taken_by is None for trial in graded),
            ungraded=len(skill.request_keys) * self.repeats - len(graded),
            listed_as=_least_shown(skill, graded),
        )


def _cells_of(takings: Sequence[_Taking], most: int) -> set[Cell]:
    """Return the cells of as many as fit, from the first."""
    chosen: set[Cell] = set()
    for taking in takings:
        if len(chosen) + len(set(taking.cells) - chosen) <= most:
            chosen.update(taking.cells)
    return chosen


def most_third_look_cells(most_second_look_cells: int, second_look_cells: int) -> int:
    """The two later looks may together take twice what the second may."""
    trials = (2 * most_second_look_cells - second_look_cells) * SECOND_LOOK_REPEATS
    return trials // THIRD_LOOK_REPEATS


def _chance_of(taken: int, trials: int) -> float:
    """Return the chance that at least so many of the trials would stray."""
    return float(chance_of_at_least(taken, trials, STRAY_RATE))


def _least_shown(skill: CatalogSkill, trials: Sequence[Observation]) -> ListedAs | None:
    # The trial of a shared request records the listing of only its first claimant.
    seen = {trial.listed_as for trial in trials if trial.case.expected_skill == skill.name}
    return next((listing for listing in _LEAST_SHOWN_FIRST if listing in seen), None)
