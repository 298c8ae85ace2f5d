"""One simulated use of each verdict. They make the calls that a run or a job makes."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from types import SimpleNamespace
from typing import Any, NamedTuple

from benchmarks.error_rates.world import Rates, World, grid_of, probes, tasks
from skillgrid.authoring.optimize import DescriptionSearch
from skillgrid.authoring.schemas import Part
from skillgrid.kit.terms import Arm, KindName
from skillgrid.planning.kinds import KINDS
from skillgrid.scoring.comparison import compare, passes
from skillgrid.scoring.confirmation import confirm, repeats_for
from skillgrid.scoring.falls import compared_cells, with_fresh_trials
from skillgrid.scoring.grid import Observation
from skillgrid.scoring.regression import RegressionTest
from skillgrid.scoring.regression_gate import regression_gate, stop_of
from skillgrid.scoring.report import build_report
from skillgrid.scoring.round_schemas import Rounds
from skillgrid.scoring.schemas import Change, Conclusion, Flip, FlipStatus, Result
from skillgrid.scoring.until_decided import (
    account_for_lift,
    account_for_rounds,
    more_repeats_for_lift,
)


class Verdict(NamedTuple):
    said: str
    trials: int | None = None
    """Those that the verdict chose to buy."""
    fixed_design_trials: int | None = None


@dataclass(frozen=True)
class Truth:
    before: Rates
    after: Rates
    repeats: int = 1
    margin: float | None = None
    of_probes: bool = False


def gate(truth: Truth, world: World, rng: Random) -> Verdict:
    before, after = world.cases_of(rng, truth.before, truth.after)
    cases = probes(len(before)) if truth.of_probes else tasks(len(before))
    grid = grid_of(cases, Arm.DISCOVER if truth.of_probes else Arm.FORCED)
    base, head = (world.run(rng, grid, rates, truth.repeats) for rates in (before, after))
    pairs = compare(base, head)
    cells = compared_cells(base, head, pairs)
    positions = {case.key: position for position, case in enumerate(cases)}
    old: list[Observation] = []
    new: list[Observation] = []
    while True:
        test = RegressionTest(with_fresh_trials(cells, old, new), truth.margin)
        if not (due := test.next_round()):
            break
        for cell in due:
            at = positions[cell.flip.case_key]
            # The repeat only pairs a trial with its partner.
            for side, rates in ((old, before), (new, after)):
                side.append(world.trial(rng, cases[at], rates[at], cell.flip.arm, len(side)))
    result = build_report(grid, head.trials, regression_gate(pairs, test)).result
    if not truth.margin:
        return Verdict(result, 2 * len(new))
    return _with_rounds(
        result, account_for_rounds(stop_of(test), truth.margin, test.whole_rounds, 2 * len(new), 1)
    )


def confirm_job(truth: Truth, world: World, rng: Random) -> Verdict:
    before, after = world.cases_of(rng, truth.before, truth.after)
    grid = grid_of(tasks(len(before)), Arm.FORCED)
    pairs = compare(*(world.run(rng, grid, rates, truth.repeats) for rates in (before, after)))
    flipped = [at for at, p in enumerate(pairs) if p.change in (Change.REGRESSED, Change.FIXED)]
    repeats = range(repeats_for(len(flipped)))
    flips, samples = [], []
    for at in flipped:
        case = grid.cases[at]
        flips.append(Flip(case_key=case.key, target="", arm=Arm.FORCED, change=pairs[at].change))
        old, new = (
            world.trials(rng, [case], [r[at]], Arm.FORCED, repeats) for r in (before, after)
        )
        samples.append(passes((old, new)))
    confirmed = any(flip.status is FlipStatus.CONFIRMED for flip in confirm(flips, samples))
    return Verdict("confirmed" if confirmed else "", 2 * len(flips) * len(repeats))


def any_flip(truth: Truth, world: World, rng: Random) -> Verdict:
    """The rule that other tools use, for contrast."""
    sides = world.cases_of(rng, truth.before, truth.after)
    grid = grid_of(tasks(len(truth.before)), Arm.FORCED)
    pairs = compare(*(world.run(rng, grid, rates, truth.repeats) for rates in sides))
    regressed = any(pair.change is Change.REGRESSED for pair in pairs)
    return Verdict(Result.FAILED if regressed else Result.PASSED)


def lift(truth: Truth, world: World, rng: Random) -> Verdict:
    without, with_skill = world.cases_of(rng, truth.before, truth.after)
    grid = grid_of(tasks(len(without)), Arm.BASELINE, Arm.FORCED, margin=truth.margin)
    trials: list[Observation] = []
    made, more = 0, truth.repeats
    while more:
        for arm, rates in zip(grid.arms, (without, with_skill), strict=True):
            trials += world.trials(rng, grid.cases, rates, arm, range(made, made + more))
        made += more
        more = more_repeats_for_lift(grid, trials, made)
    result = build_report(grid, trials, KINDS[KindName.LIFT].gate).result
    rounds = account_for_lift(grid, trials, 1)
    return _with_rounds(result, rounds) if rounds else Verdict(result)


def probe_run(kind: KindName, truth: Truth, world: World, rng: Random) -> Verdict:
    _, rates = world.cases_of(rng, truth.before, truth.after)
    grid = grid_of(probes(len(rates)), Arm.DISCOVER)
    trials = world.trials(rng, grid.cases, rates, Arm.DISCOVER, range(truth.repeats))
    return Verdict(build_report(grid, trials, KINDS[kind].gate).result)


def optimize(truth: Truth, world: World, rng: Random) -> Verdict:
    """Search among three candidates, of which one has the rates `after`.

    In a world of mixed cases, each wording draws the probes' difficulties afresh.
    """
    cases = probes(len(truth.before))
    order = list(range(len(cases)))
    rng.shuffle(order)
    parts = {Part.WRITE: order[::4], Part.CHOOSE: order[2::4], Part.FINAL: order[1::2]}
    rates = {
        name: world.cases_of(rng, own, own)[0]
        for name, own in {
            None: truth.before,
            "first": truth.before,
            "second": truth.after,
            "third": truth.before,
        }.items()
    }

    async def measure(part: Part, description: str | None) -> tuple[str, Sequence[Observation]]:
        own = [cases[at] for at in parts[part]], [rates[description][at] for at in parts[part]]
        return "", world.trials(rng, *own, Arm.DISCOVER, range(truth.repeats))

    async def write(*_: object) -> list[str]:
        return [name for name in rates if name]

    writer: Any = SimpleNamespace(skill=SimpleNamespace(description="own"), write=write)
    search = DescriptionSearch(writer, writer, measure)
    asyncio.run(search.run(rounds=1))
    helps = search.gain is not None and search.gain.conclusion is Conclusion.HELPS
    return Verdict("improved" if helps else "")


def _with_rounds(result: Result, rounds: Rounds) -> Verdict:
    return Verdict(result, rounds.trials, rounds.fixed_design_trials)
