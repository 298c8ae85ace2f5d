"""A plan with its skill and cases, and the grid of trials that they make."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import Self

from skillgrid.cases.case import Case
from skillgrid.formats.readings.codex import POLICY_FILE
from skillgrid.formats.sections import Outline
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import Arm, KindName, Side
from skillgrid.planning.kinds import KINDS, Kind
from skillgrid.runs.schemas import Plan, Resampling, Target, TrialPlace


@dataclass(frozen=True)
class PlannedTrial:
    number: int
    repeat: int
    case: Case
    arm: Arm
    target: Target
    side: Side | None = None

    @property
    def cell(self) -> tuple[str, str, Arm, Side | None]:
        return self.case.key, self.target.label, self.arm, self.side

    @property
    def place(self) -> TrialPlace:
        return TrialPlace(
            case_key=self.case.key,
            target=self.target.label,
            model=self.target.model,
            arm=self.arm,
            repeat=self.repeat,
            side=self.side,
        )


@dataclass(frozen=True)
class PlannedRun:
    plan: Plan
    skill: Skill
    cases: Sequence[Case]
    resampling: Resampling | None = None
    base_skill: Skill | None = None
    """The version that flips are re-sampled against."""
    competitors: Sequence[Skill] = ()
    setup: Mapping[str, bytes] = field(default_factory=dict)
    makes_rounds: bool = True
    """False for a regrade or a job, which add no trials whatever the plan says."""
    program_warnings: Sequence[str] = ()

    def with_plan(self, **changes: object) -> Self:
        return replace(self, plan=self.plan.model_copy(update=changes))

    @property
    def kind(self) -> Kind:
        return KINDS[self.plan.kind]

    @property
    def tests_whole_catalog(self) -> bool:
        """Whether it has no skill of its own. Each case then tests the competitor that it names."""
        return not self.plan.skill_name

    @property
    def cells(self) -> int:
        return len(self.cases) * len(self.plan.arms) * len(self.plan.targets)

    @property
    def adds_repeats(self) -> bool:
        """Whether its grid grows until decided. With the regression gate, its re-sampling does."""
        return self.plan.until_decided and self.plan.kind is KindName.LIFT and not self.resampling

    @property
    def model_names(self) -> list[str]:
        return self.plan.model_names(self.resampling)

    @cached_property
    def setup_as_run(self) -> Mapping[str, bytes]:
        """The overlay, without any copy of the skill."""
        removed = self._removed["overlay", None]
        return {path: data for path, data in self.setup.items() if path not in removed}

    @cached_property
    def cases_as_run(self) -> list[Case]:
        """The cases, without any copy of the skill. They are stored as they came."""
        cases = []
        for case in self.cases:
            changes = {
                name: {path: file for path, file in files.items() if path not in removed}
                for name, files in (("setup", case.setup), ("files", case.files))
                if (removed := self._removed[name, case.key])
            }
            cases.append(case.model_copy(update=changes) if changes else case)
        return cases

    @cached_property
    def _removed(self) -> defaultdict[tuple[str, str | None], set[str]]:
        removed: defaultdict[tuple[str, str | None], set[str]] = defaultdict(set)
        for copy in self.plan.removed_copies:
            removed[copy.found_in, copy.case_key].update(copy.paths)
        return removed

    def trials(self) -> Iterator[PlannedTrial]:
        """Yield the grid. Targets and arms alternate fastest, so that time favours none."""
        repeats = range(1, self.plan.repeats + 1)
        places = product(repeats, self.cases_as_run, self.plan.arms, self.plan.targets)
        return (PlannedTrial(number, *place) for number, place in enumerate(places, 1))

    def resampled_trials(self, resampling: Resampling) -> Iterator[PlannedTrial]:
        """Yield the fresh trials, numbered after the grid's. The two versions alternate."""
        cases = {case.key: case for case in self.cases_as_run}
        targets = {Side.BASE: resampling.base_targets, Side.HEAD: self.plan.targets}
        repeats: Counter[object] = Counter()
        # An earlier side that is stored cannot be run again, so both of a pair go to this one.
        sides = [Side.HEAD, Side.HEAD] if resampling.stored_side else list(Side)
        places = product(resampling.pairs, sides)
        for number, (flip, side) in enumerate(places, self.cells * self.plan.repeats + 1):
            target = next(each for each in targets[side] if each.label == flip.target)
            repeats[flip.place, side] += 1
            repeat = repeats[flip.place, side]
            yield PlannedTrial(number, repeat, cases[flip.case_key], flip.arm, target, side)

    def all_trials(self) -> Iterator[PlannedTrial]:
        """Yield the grid, and then whatever has been chosen for re-sampling so far."""
        yield from self.trials()
        if self.resampling:
            yield from self.resampled_trials(self.resampling)

    def skill_of(self, trial: PlannedTrial) -> Skill:
        if self.tests_whole_catalog:
            return self._catalog[trial.case.expected_skill]
        if cuts := self.plan.cuts.get(trial.case.key):
            return self._without(tuple(cuts[trial.repeat - 1]))
        return self.base_skill if self.base_skill and trial.side is Side.BASE else self.skill

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.skill)

    @cached_property
    def _without(self) -> Callable[[tuple[int, ...]], Skill]:
        # A trial asks for its skill several times over.
        return lru_cache(self.plan.concurrency * 2)(self.outline.without)

    def competitors_in(self, trial: PlannedTrial) -> Sequence[Skill]:
        if self.tests_whole_catalog:
            own = self.skill_of(trial)
            return [skill for skill in self._catalog.values() if skill is not own]
        return self.competitors

    @cached_property
    def _catalog(self) -> Mapping[str | None, Skill]:
        return {skill.name: as_listed(skill) for skill in self.competitors}


def as_listed(skill: Skill) -> Skill:
    """Return the skill with only the files that decide how it is listed.

    A trial that ends when any skill is taken needs no others, and a workspace has no room for
    those of a whole repository.
    """
    kept = (skill.main_path, POLICY_FILE)
    return replace(skill, files={path: skill.files[path] for path in kept if path in skill.files})
