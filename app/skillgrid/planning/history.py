"""Choosing the earlier trials that show what a run's trials will use."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple, Self

from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.cases.case import Case
from skillgrid.connections.catalog import Catalog
from skillgrid.formats.edits import with_description
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import Arm, Role
from skillgrid.planning import past
from skillgrid.planning.kinds import KINDS
from skillgrid.planning.past import PastRun, PastTrial, Usage
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.runs.schemas import Plan, Target
from skillgrid.scoring.grid import group
from skillgrid.services import Services
from skillgrid.spending.lines import address_digest

# The more cells a run has, the fewer trials it needs of each.
_TRIALS_IN_ALL, _MOST_TRIALS_A_CELL = 1000, 20
_FEWEST_BORROWED = 5
_MOST_RUNS, _MOST_RUNS_A_CELL = 20, 4
_MOST_OTHER_CASES = 100

_NO_USAGE = Usage()

_Cell = tuple[str, Arm, str, str, str | None]


@dataclass(frozen=True)
class Example:
    """An earlier trial that a cell learns from."""

    run: PastRun
    trial: PastTrial
    case: Case
    age: int
    """How many later runs the cell learns from."""


@dataclass(frozen=True)
class History:
    """What a run's estimate can learn from. It is empty for a skill's first run."""

    examples: Mapping[_Cell, Sequence[Example]] = field(default_factory=dict)
    like_runs: Sequence[PastRun] = ()
    """Those that show whether a diagnosis will be needed, newest first."""
    skills: Mapping[str, Skill] = field(default_factory=dict)
    """As each example's run had it."""
    usage: Mapping[tuple[str, int, Role], Usage] = field(default_factory=dict)
    at_same_address: Collection[tuple[str, str]] = ()
    """Each run's id, with each model that is still where that run found it."""

    def examples_for(self, trial: PlannedTrial) -> Sequence[Example]:
        return self.examples.get(_cell(trial.case, trial.arm, trial.target), ())

    def usage_of(self, run: PastRun, trial_number: int, role: Role, model: str) -> Usage | None:
        """Return what this model used in that role, or None if the run does not show it."""
        plan = run.plan
        others = {Role.JUDGE: plan.judge, Role.USER: plan.user_model}
        played_by = plan.assistant_model if role is Role.ASSISTANT else others.get(role, model)
        usage = self.usage.get((run.id, trial_number, role), _NO_USAGE)
        # That a diagnosis was not needed has nothing to do with who would have made it.
        if role is Role.ASSISTANT and not usage.calls:
            return usage
        same_model = played_by == model and (run.id, model) in self.at_same_address
        return usage if same_model and usage.reported else None


async def read_history(
    services: Services, catalog: Catalog, skill_id: str | None, run: PlannedRun
) -> History:
    """Load the history in a session of its own."""
    async with services.database.read() as db:
        return await load_history(db, catalog, skill_id, run)


async def load_history(
    db: AsyncSession, catalog: Catalog, skill_id: str | None, run: PlannedRun
) -> History:
    if skill_id is None:
        return History()
    addresses = catalog.addresses(run.model_names)
    needs = _Needs.of(run)
    runs, alike = await _find_like_trials(db, skill_id, run, needs, addresses)
    if not alike:
        return History()

    examples = await _choose_examples(db, needs, runs, alike)
    numbers: defaultdict[str, set[int]] = defaultdict(lambda: {0})  # 0 is the diagnosis.
    for example in (each for own in examples.values() for each in own):
        numbers[example.run.id].add(example.trial.number)
    used = [each for each in runs.values() if each.id in numbers]
    earlier_skills = await _load_skills(db, run, used)
    unmoved = {
        (each.id, model)
        for each in used
        for model in each.plan.model_names(None)
        if _at_same_address(each, model, addresses)
    }
    return History(examples, used, earlier_skills, await past.load_usage(db, numbers), unmoved)


class _Wanted(NamedTuple):
    cell: _Cell
    case: Case
    fingerprint: str


@dataclass(frozen=True)
class _Needs:
    """What a run's cells could learn from."""

    by_conditions: Mapping[object, Sequence[_Wanted]]
    cases: Mapping[str, Case]
    """As they are run, by the fingerprints that they are stored with."""
    trials_a_cell: int

    @classmethod
    def of(cls, run: PlannedRun) -> Self:
        wanted, cases = defaultdict(list), {}
        for case, as_run in zip(run.cases, run.cases_as_run, strict=True):
            fingerprint = case.fingerprint
            cases[fingerprint] = as_run
            for arm, target in product(run.plan.arms, _targets(run)):
                conditions = _conditions(run.plan, case.key, arm, target)
                wanted[conditions].append(_Wanted(_cell(case, arm, target), case, fingerprint))
        return cls(wanted, cases, max(1, min(_MOST_TRIALS_A_CELL, _TRIALS_IN_ALL // run.cells)))

    def are_met_by(self, alike: Mapping[object, Sequence[PastTrial]]) -> bool:
        """Say whether every cell has all the trials that it would take, so older ones are idle."""
        for conditions, cells in self.by_conditions.items():
            own = group(alike.get(conditions, []), lambda trial: trial.fingerprint)
            for found in (own[each.fingerprint] for each in cells):
                runs = {trial.run_id for trial in found}
                if len(found) < self.trials_a_cell and len(runs) < _MOST_RUNS_A_CELL:
                    return False
        return True


async def _find_like_trials(
    db: AsyncSession, skill_id: str, run: PlannedRun, needs: _Needs, addresses: Mapping[str, str]
) -> tuple[dict[str, PastRun], dict[object, list[PastTrial]]]:
    """Return the latest runs by their ids, and their trials by their conditions."""
    purpose = (run.kind.grades_answers, run.kind.scores_adherence)
    kinds = [name for name, k in KINDS.items() if (k.grades_answers, k.scores_adherence) == purpose]
    models = {target.model for target in _targets(run)}
    # Where the cases have not changed, the last few runs are all that is learned from.
    for most in (min(needs.trials_a_cell, _MOST_RUNS_A_CELL), _MOST_RUNS):
        latest = await past.find_runs(db, skill_id, kinds, most)
        runs = {
            each.id: each
            for each in latest
            if any(target.model in models for target in each.plan.targets)
        }
        alike = _by_conditions(await past.find_trials(db, runs.keys()), runs, addresses)
        if len(latest) < most or needs.are_met_by(alike):
            break
    return runs, alike


async def _choose_examples(
    db: AsyncSession,
    needs: _Needs,
    runs: Mapping[str, PastRun],
    alike: Mapping[object, Sequence[PastTrial]],
) -> dict[_Cell, list[Example]]:
    """Return for each cell its own earlier trials, or else those of its case's siblings."""
    cases, most = dict(needs.cases), needs.trials_a_cell
    examples = {}
    for conditions, cells in needs.by_conditions.items():
        if not (trials := alike.get(conditions)):
            continue
        own = group(trials, lambda trial: trial.fingerprint)
        new_cells = []
        for cell, case, fingerprint in cells:
            if found := own.get(fingerprint):
                examples[cell] = _latest(found, most, runs, cases)
            else:
                new_cells.append((case, cell))
        if new_cells:
            typical = [each for each in trials if each.typical]
            cases |= await past.load_cases(db, _keys_of_other_cases(typical, cases))
            borrowed = {
                likeness: _latest(siblings, max(most, _FEWEST_BORROWED), runs, cases)
                for likeness, siblings in _by_sort_and_prompt(typical, cases).items()
            }
            for case, cell in new_cells:
                sort = _sort_of(case)
                # A case whose checks were edited is most like what it was.
                examples[cell] = borrowed.get((sort, case.prompt)) or borrowed.get((sort, None), [])
    return examples


def _by_conditions(
    trials: Sequence[PastTrial], runs: Mapping[str, PastRun], addresses: Mapping[str, str]
) -> dict[object, list[PastTrial]]:
    targets = {
        (run.id, target.label): target
        for run in runs.values()
        for target in run.plan.targets
        if _at_same_address(run, target.model, addresses)
    }
    alike = defaultdict(list)
    for trial in trials:
        if target := targets.get((trial.run_id, trial.target)):
            plan = runs[trial.run_id].plan
            alike[_conditions(plan, trial.case_key, trial.arm, target)].append(trial)
    return alike


def _by_sort_and_prompt(
    trials: Sequence[PastTrial], cases: Mapping[str, Case]
) -> dict[tuple[object, str | None], list[PastTrial]]:
    """Return the trials of the known cases. Under no prompt are all of that sort."""
    siblings = defaultdict(list)
    for trial in trials:
        if case := cases.get(trial.fingerprint):
            sort = _sort_of(case)
            for prompt in (case.prompt, None):
                siblings[sort, prompt].append(trial)
    return siblings


def _latest(
    trials: Sequence[PastTrial], most: int, runs: Mapping[str, PastRun], cases: Mapping[str, Case]
) -> list[Example]:
    ages: dict[str, int] = {}
    examples = []
    for trial in trials[:most]:
        age = ages.setdefault(trial.run_id, len(ages))
        if age < _MOST_RUNS_A_CELL:
            examples.append(Example(runs[trial.run_id], trial, cases[trial.fingerprint], age))
    return examples


def _targets(run: PlannedRun) -> list[Target]:
    return [*run.plan.targets, *(run.resampling.base_targets if run.resampling else [])]


def _cell(case: Case, arm: Arm, target: Target) -> _Cell:
    return case.key, arm, target.model, target.agent, target.reasoning_effort


def _conditions(plan: Plan, case_key: str, arm: Arm, target: Target) -> object:
    """Return all, besides the skill and the case, that two trials must share to be alike."""
    workspace = plan.workspace_for(case_key)
    return (
        (arm, target.model, target.agent, target.reasoning_effort),
        (plan.max_turns_for(case_key), plan.max_output_tokens),
        workspace and ("workspace", bool(workspace.shell_off)),
        frozenset(competitor.skill_id for competitor in plan.competitors),
    )


def _sort_of(case: Case) -> object:
    """Return what a case has in common with its siblings."""
    return case.should_trigger, case.needs_answer, bool(case.user), len(case.follow_ups)


def _at_same_address(run: PastRun, model: str, addresses: Mapping[str, str]) -> bool:
    """Say whether the model is where that run found it. Elsewhere, the name is another model's."""
    address = addresses.get(model, "")
    digests = {line.address_digest for line in run.estimate.breakdown if line.model == model}
    if digests <= {None}:
        return not run.simulated
    # The simulator is never at a provider's own address, wherever the run was planned to go.
    return address_digest(address) in digests and not (run.simulated and not address)


def _keys_of_other_cases(
    trials: Sequence[PastTrial], known: Mapping[str, Case]
) -> dict[str, list[str]]:
    """Return, for each run, the keys of some cases that are not known yet."""
    first_trials: dict[str, PastTrial] = {}
    for trial in trials:
        if trial.fingerprint not in known and len(first_trials) < _MOST_OTHER_CASES:
            first_trials.setdefault(trial.fingerprint, trial)
    keys = defaultdict(list)
    for trial in first_trials.values():
        keys[trial.run_id].append(trial.case_key)
    return keys


async def _load_skills(
    db: AsyncSession, run: PlannedRun, earlier: Sequence[PastRun]
) -> dict[str, Skill]:
    edited_since = [each for each in earlier if each.skill_digest != run.skill.digest]
    versions, by_run = await past.load_skills(db, edited_since), {}
    for each in earlier:
        skill, description = versions.get(each.version_id, run.skill), each.plan.description
        by_run[each.id] = skill if description is None else with_description(skill, description)
    return by_run
