"""Collisions: which skills took whose requests, and more often than chance could explain.

Models stray now and then, and among a thousand trials some will. So a pair is a collision only if a
model that strayed in one trial of ten, at random, would rarely give it so many. Pairs that the
first trials leave in doubt get a second look, which is judged by its fresh trials alone.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import scipy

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

STRAY_RATE = 0.1
# Enough to tell a request that goes either way, as between two skills that tie, from a stray.
SECOND_LOOK_REPEATS = 10
# The two looks share the chance of any false collision in the whole report.
_ALPHA_A_LOOK = ALPHA / 2
_LEAST_SHOWN_FIRST = (ListedAs.ABSENT, ListedAs.NAME_ONLY, ListedAs.CUT, ListedAs.WHOLE)

Cell = tuple[str, str]
"""A request's key, and a target."""


def most_second_look_trials(first_trials: int) -> int:
    """Return as many again, or in a small catalog enough for some requests."""
    return max(first_trials, 20 * SECOND_LOOK_REPEATS)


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
    """Later repeats are the second look."""
    trials: Sequence[Observation]

    def cells_in_doubt(self, most: int) -> set[Cell]:
        """Return the cells for a second look. If not all fit, the likeliest pairs' come first."""
        chosen: set[Cell] = set()
        for taking in sorted(self._in_doubt, key=lambda taking: taking.p_value):
            if len(chosen) + len(set(taking.cells) - chosen) <= most:
                chosen.update(taking.cells)
        return chosen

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
        return taking.p_value <= _ALPHA_A_LOOK / (len(self.skills) * len(self.targets))

    def _second_look(self, taking: _Taking) -> SecondLook | None:
        fresh = [t for cell in taking.cells for t in self._graded[cell] if t.repeat > self.repeats]
        if self._is_plain(taking) or not fresh:
            return None
        return SecondLook(trials=sum(t.taken_by == taking.taker for t in fresh), graded=len(fresh))

    def _verdict(
        self, taking: _Taking, look: SecondLook | None
    ) -> Literal["collision", "stray", "unsettled"]:
        if self._is_plain(taking):
            return "collision"
        if look is None:
            return "unsettled"
        alpha = _ALPHA_A_LOOK / len(self._in_doubt)
        if _chance_of(look.trials, look.graded) <= alpha:
            return "collision"
        # A trial that was lost to a fault is no sign that the pair is harmless.
        planned = len(taking.cells) * SECOND_LOOK_REPEATS
        at_worst = look.trials + planned - look.graded
        return "unsettled" if _chance_of(at_worst, planned) <= alpha else "stray"

    def _pair(self, taking: _Taking) -> SkillPair:
        expected, look = taking.expected, self._second_look(taking)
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
            verdict=self._verdict(taking, look),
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


def _chance_of(taken: int, trials: int) -> float:
    """Return the chance that at least so many of the trials would stray."""
    return float(scipy.special.bdtrc(taken - 1, trials, STRAY_RATE))


def _least_shown(skill: CatalogSkill, trials: Sequence[Observation]) -> ListedAs | None:
    # The trial of a shared request records the listing of only its first claimant.
    seen = {trial.listed_as for trial in trials if trial.case.expected_skill == skill.name}
    return next((listing for listing in _LEAST_SHOWN_FIRST if listing in seen), None)
